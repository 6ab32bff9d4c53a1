format_version: 1
name: J&T
patterns:
  - "{999} {X999-99} {999}"
