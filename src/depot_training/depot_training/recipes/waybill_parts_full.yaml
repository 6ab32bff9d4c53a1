# YOLOv4 at its published size: CSPDarknet53, with five convolutions at each join of the neck.
kind: waybill_parts
network:
  width: 416
  height: 416
  stem: 32
  stem_stride: 1
  widths: [64, 128, 256, 512, 1024]
  depths: [1, 2, 8, 8, 4]
  neck: [128, 256, 512]
  neck_depth: 2
  proposals: 48
data: {examples: 100000, seed: 0}
training: {optimiser: adamw, rate: 0.001, momentum: 0.9, decay: 0.05, batch: 32, steps: 60000}
