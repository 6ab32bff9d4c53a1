# The detector at full size, on the stages of a ResNet-50. It needs a GPU to train.
kind: pallet
network:
  width: 192
  height: 160
  stem: 64
  widths: [256, 512, 1024, 2048]
  depths: [3, 4, 6, 3]
  bottleneck: true
  pyramid: 256
  pooled: 256
  head: 1024
  anchors: 9
  proposals: 32
data: {examples: 120000, seed: 0}
training: {optimiser: sgd, rate: 0.001, momentum: 0.9, decay: 0.0005, batch: 128, steps: 22000}
