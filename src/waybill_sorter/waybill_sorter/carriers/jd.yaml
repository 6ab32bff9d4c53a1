format_version: 1
name: JD
patterns:
  - "... {X?X?X}-{AX?X?9}-{汉汉汉?}"
