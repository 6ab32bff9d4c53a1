format_version: 1
name: Yunda
patterns:
  - "{999A?} {A999-99} {XX}"
# The logo is a wordmark set in Noto Sans CJK (SIL Open Font License), not the carrier's artwork.
layouts:
  - size: [76, 130]
    logos: [[3, 3, 28.2, 6.5]]
    barcode: [8, 25, 50, 9]
    code: [9, 17, 60, 5.5]
    logo_picture: &wordmark !!binary |
      iVBORw0KGgoAAAANSUhEUgAAAIsAAAAgCAAAAAAHqdQOAAACrklEQVRYw71XCY7kIAwko/5i8Uj7kSyHDcYmkVZKNxpN
      J4Hgiqt8cJXUBjOQdHBa16fBnBKlL4zSRv1F0dHMULGD9vsUFrwz/jogjI9Vtzg3XDnl9IPxmaZZUHVQlqR+nekHYHYb
      lSlshClplpRvcfSJyuxuUGwdGeqzXHbQX+HIjbxJZpikq7PEHvHboCoF6JxQp8bJQqgYvJ3M4mWOuH8l699JVBeAH8TR
      cDmGvzMvObPBRfhJTCvjPNWBmGgwhSwYvxHiH7aprlaCfE/GAp3CoizwcpvTm7opmblxK+5eO6ySgiBlVSxEuyRDJYaT
      ZCFvtS1I5+Whrh+35OJi2ikBy0pssoZ8xKRTrhP73dwBS9qxDKfQ2g+rHlki2rLMD1V6cMLhNbaiO6atubg6GbpHZ6hf
      /bkPFOk+gJGZAEZyA52Vxn5Dgmw1OhQeccROntTMMNZH7OGtl3mP8/ad5c4tDYufAE8sEHt7plXnCPfJVEcspaWTZqj7
      ZGVwqxf0gJh6gepEXmszJ70M/9FTT1c/s0SasIL3mA74lnLItPRS2HI8iPN1fJez9BkUwdBTpaQDS6uhFairpVyc0Awo
      xxEtbijSpOstR5NyCFGOIzLy+IR0zyrU6Jjhh+FBUHOR62oeCIGPJHYLq9ucdmdwUEneLy7nwfcMRvsjYcv0CgXjF6Gj
      /W+j7++wmPwcsJAzjjssNCzM3L74FSxE8u5GWFJxDM8XbILAbhVBIEe9lNl1waQIX1NWzdDw99qdldFgIY2u4koiUTlj
      ETCw6UoNrd2cKxHiKJZjMrEe+kK6OxAQ/fdR4SotZUDjxoTFpUUjS8YOvTa/3fEdagBtt6q5G5svHpRu6pGVnurr7IHX
      z2quZVRCaB4CxiLmkMTe7MmrXjhgGRKaD10h4W+dHP8BzB519nZ2yA8AAAAASUVORK5CYII=
  - size: [100, 180]
    logos: [[4, 4, 34.8, 8], [4, 112, 30.4, 7]]
    barcode: [14, 46, 72, 14]
    code: [8, 20, 84, 8]
    logo_picture: *wordmark
