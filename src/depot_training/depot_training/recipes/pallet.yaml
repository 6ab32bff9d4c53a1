# The shipped detector.
kind: pallet
network:
  width: 192
  height: 160
  stem: 16
  widths: [16, 48, 64, 64]
  depths: [1, 1, 1, 1]
  bottleneck: false
  pyramid: 32
  pooled: 16
  head: 96
  anchors: 6
  proposals: 16
data: {examples: 120000, seed: 0}
training:
  {optimiser: adamw, rate: 0.003, momentum: 0.9, decay: 0.05, batch: 32, steps: 36000, bfloat16: true}
