format_version: 1
name: J&T
patterns:
  - "{999} {A999-99} {999}"
