format_version: 1
name: SF
patterns:
  - "{999AA?}-{AX?X?X?}-{999}"
