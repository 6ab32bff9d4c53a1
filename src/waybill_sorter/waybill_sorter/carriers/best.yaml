format_version: 1
name: Best
patterns:
  - "{汉A汉汉汉?汉?} ?{X99-99} {XX}"
  - "{汉-汉汉汉?汉?} ?{X99-99} {XX}"
# The logo is a wordmark set in Noto Sans CJK (SIL Open Font License), not the carrier's artwork.
layouts:
  - size: [76, 130]
    logos: [[3, 3, 25.4, 7]]
    barcode: [7, 29, 62, 12]
    code: [4, 16, 68, 6.5]
    logo_picture: &wordmark !!binary |
      iVBORw0KGgoAAAANSUhEUgAAAHQAAAAgCAAAAADm7gMaAAABc0lEQVRIx8VXCRKDIAyEjl9MHpl9pA1I5RCp8RidMiAC
      C8luSN188SFnfybDWNYiWqDlDFYGxeBjWtlrmV1CCxXSexpl24DOnniAeXA146nhPu6F5xXQSSprL0x5HJRKY5tZcRLU
      NaAbr+e6LXQHaI+JPKiFmmHRTEDBfV4aQK2IvaBCS8AZbViWiER5WGhK/iq/XinmyCAiwWiyeB6wlObiwEskTyD3/wuD
      UoS/tqYGlPwmqqgHKHUwSBrQirXZBevCcSrq+kj0oRGRKnmuWzYFt/CTddPhFAR46ohwukt7KESEZBthaP8W9jbQRS2Z
      SBFIlFvaO++A4gpzf6QAA1QRRFt6WpY+KBsucpjuOPGXfYp/O6rfg3rdc0RiyvdFBCcJ/txKowCtfe1PpAioo3GE5X4C
      Yjnp4KotU6a5aBY6kgfMa7HNO+nKQcnw+WRxHxR2qZxPbF41Lw3ORXgIVAY6Fbvpx6OnrnNM7oLdEG/8VfwCTEMShAlq
      G8gAAAAASUVORK5CYII=
  - size: [100, 180]
    logos: [[4, 4, 32.6, 9], [4, 116, 25.4, 7]]
    barcode: [15, 33, 70, 14]
    code: [6, 19, 88, 8]
    logo_picture: *wordmark
