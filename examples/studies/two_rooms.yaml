# Two robots with one plugin, each under its own namespace.
name: two_rooms
plugins: [../plugins]
robots:
  host:
    plugin: rehearsal
    namespace: /room1
  visitor:
    plugin: rehearsal
    namespace: /room2
    limits: {linear: 0.1}
    actions:
      say: {qos: {depth: 5}}
      drive:
      stop:
remappings:
  # A remapping comes before any namespace, so both robots speak through one loudspeaker.
  - {remap_from: /speech, remap_to: /corridor/speech}
record: {topics: [/room1/odom, /room2/odom]}
