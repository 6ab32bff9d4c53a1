# The backbone that `waybill` and `waybill_parts` start from.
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
data: {examples: 20000, seed: 1}
training:
  optimiser: adamw
  rate: 0.004
  momentum: 0.9
  decay: 0.05
  batch: 24
  steps: 5000
  bfloat16: true
