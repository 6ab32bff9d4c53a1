format_version: 1
name: YTO
patterns:
  - "{999}-{999-99}-{999}"
  - "{999}-{999-99} {999}"
  - "{999}-{999}-{999}"
  - "{999}-{999} {999}"
# The logo is a wordmark set in Noto Sans CJK (SIL Open Font License), not the carrier's artwork.
layouts:
  - size: [76, 130]
    logos: [[3, 3, 27.8, 7]]
    barcode: [6, 28, 60, 12]
    code: [5, 17, 66, 6.5]
    logo_picture: &wordmark !!binary |
      iVBORw0KGgoAAAANSUhEUgAAAH8AAAAgCAAAAAAeDvjtAAACI0lEQVRIx+VXW3LDIAzEGV9xOaR0SGoQL2EFQ5uZfJSf
      TrHQSlq9crg/n/CXxy/33fNt/A+ccB2afg2g9GdkisI+d8A+/vUEFv5lwFlUMucrU4vP2ALORXjtRGn2UXGzPSkg3D1I
      9obhUAmXvtCvQ7CeVemsFC6SgaLP1U+uYTgTn+4WDfgYgtusqihNROx51WDIF6RgW+GVYHGOPeh3PYJKzLOCU9i4Luko
      RnCmO4qyV3nnuTwFeJaefjTgiK/SrTxMigHB9yHfw3jqamAE3vERxZO9exFQadsFXbgllQjt0qgyReUK//eszXpeLVwQ
      c/i9+6xsfyP03K1yO0DjXzIA/BB+DXtPAIRJ88ipwdUD7vFjBmDi2thSMAGqBOhooZOpmXB2GvHefSvqeBBYYUPhr7s/
      GQ+GKcTd/1dRX1WUipEVvhjgF3TPklCKnFrfyMQfw7OR/xwA3nRzgSYzRyr/L/2Mp0qxgbN4ztUZqioOcwdnnyk5Hynx
      O/jSINAvCWzrjl3ct9luMSeNHryL70gGAL3LVE5GIWUXgPlOwvam5Oz+n8c/Ie9ydJv/1Po+2ohtnb/OA6qdksI6vt4/
      grF/oJOKJlDFz/tTwY8+RAL0/vmE/7x/gXoR1PlXtILGvYrOjVrxlVJv1d4xpmTpOVH6Sl2Wqkdfvdjur7jl1eP+neet
      VRH0gRaysv+3pBi+nu5j5z782eulEH2Lh+Lov/7+/QHiDzBrFgGkPAAAAABJRU5ErkJggg==
  - size: [100, 180]
    logos: [[4, 4, 35.7, 9], [4, 114, 27.8, 7]]
    barcode: [12, 78, 76, 15]
    code: [10, 19, 80, 8.5]
    logo_picture: *wordmark
