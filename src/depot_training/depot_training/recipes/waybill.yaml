# The shipped finder of labels in a whole frame.
kind: waybill
network:
  width: 384
  height: 384
  stem: 16
  stem_stride: 2
  widths: [32, 64, 96, 128]
  depths: [1, 2, 2, 1]
  neck: [48, 64, 96]
  neck_depth: 1
  proposals: 384
data: {examples: 10000, seed: 0}
training:
  optimiser: adamw
  rate: 0.002
  momentum: 0.9
  decay: 0.05
  batch: 8
  steps: 4000
  bfloat16: true
  frozen_steps: 300
