format_version: 1
name: STO
patterns:
  - "{999} {X999?} {999}"
