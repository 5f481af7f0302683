display: Talker
description: Publishes a numbered greeting twice a second.
platform: all
run: hri_bridge/hri_bridge
run_args: apps talker
interface: hri_examples/talker.interface
icon: hri_examples/talker.png
clients:
  - type: web
    manager: {path: /examples/web/listener.html}
    app: {topic: /robot/application/chatter}
