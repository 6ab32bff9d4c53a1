format_version: 1
name: 飞鸽 Express
patterns: ['{AA99}-{999} {X9?9}']
layouts:
- size: [76.0, 130.0]
  logos:
  - [3.0, 3.0, 24.0, 8.0]
  barcode: [8.0, 29.0, 60.0, 12.0]
  code: [6.0, 17.0, 64.0, 6.0]
  logo_picture: !!binary |
    iVBORw0KGgoAAAANSUhEUgAAABgAAAAICAAAAADGymC/AAAAKklEQVQIHW3BoQEAAAiAMPj/aAwW
    g5vxM36GrLgMWXEZsuIyZMVl/IzfABM7DAENTCq7AAAAAElFTkSuQmCC
