display: Greeter
description: Greets for ten seconds, in place of whatever was running, and then stops by itself.
platform: all
run: hri_bridge/hri_bridge
run_args: apps talker --ros-args -r __node:=greeter -p message:=welcome --
interface: hri_examples/talker.interface
timeout: 10
allow_parallel: false
