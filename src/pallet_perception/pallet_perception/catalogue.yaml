# Entry faces of known pallets, in millimetres. The format is in docs/catalogue.md.
format_version: 1
faces:
  - name: epal1  # short side
    length: 1200
    outer_block: 100
    centre_block: 145
    pocket_width: 227.5
    pocket_bottom: 0
    pocket_top: 100
    height: 144
  - name: epal1  # long side
    length: 800
    outer_block: 145
    centre_block: 145
    pocket_width: 382.5
    pocket_bottom: 22
    pocket_top: 100
    height: 144
  - name: gma  # the open end of a 48 x 40 inch stringer pallet
    length: 1219
    outer_block: 35
    centre_block: 35
    pocket_width: 456
    pocket_bottom: 16
    pocket_top: 105
    height: 121
  - name: plastic_three_runner  # short side
    length: 1200
    outer_block: 100
    centre_block: 120
    pocket_width: 340
    pocket_bottom: 0
    pocket_top: 115
    height: 150
  - name: plastic_three_runner  # long side
    length: 1000
    outer_block: 180
    centre_block: 200
    pocket_width: 320
    pocket_bottom: 25
    pocket_top: 115
    height: 150
