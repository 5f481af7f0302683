# A study for the rehearsal robot, in which the wizard may only greet and approach slowly.
name: greeting
plugins: [../plugins]
plain_publishing: false
limits: {linear: 0.2, angular: 1.0}
robots:
  guide:
    plugin: rehearsal
    actions:
      say: {defaults: {text: "Hello, and welcome."}}
      wave:
      look:
      drive: {defaults: {linear: 0.1, duration: 2}, timeout: 10000}
      turn:
      stop:
      reset:
record: {topics: [/odom]}
