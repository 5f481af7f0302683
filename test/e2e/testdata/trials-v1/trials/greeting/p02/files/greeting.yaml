name: greeting
plugins: [guide.json]
robots:
  guide: {plugin: guide}
record: {topics: [/odom]}
