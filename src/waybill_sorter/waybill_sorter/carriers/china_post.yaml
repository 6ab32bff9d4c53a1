format_version: 1
name: China Post
patterns:
  - "{999}-{999}-{X99}-{999}"
