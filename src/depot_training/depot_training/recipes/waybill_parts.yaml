# The shipped finder of logos, barcodes and lines in a crop around a label.
kind: waybill_parts
network:
  width: 192
  height: 288
  stem: 16
  stem_stride: 2
  widths: [32, 64, 96, 128]
  depths: [1, 2, 2, 1]
  neck: [48, 64, 96]
  neck_depth: 1
  proposals: 48
data: {examples: 35000, seed: 0}
training:
  optimiser: adamw
  rate: 0.0025
  momentum: 0.9
  decay: 0.05
  batch: 24
  steps: 9800
  bfloat16: true
  frozen_steps: 100
