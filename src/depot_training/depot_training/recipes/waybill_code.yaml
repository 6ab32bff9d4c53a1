# The shipped code reader.
kind: waybill_code
network:
  width: 288
  height: 32
  widths: [32, 32, 64, 96]
  sequence: 160
  reaches: [1, 2, 4, 8, 16, 1]
data: {examples: 450000, seed: 0}
training:
  optimiser: adamw
  rate: 0.002
  momentum: 0.9
  decay: 0.05
  batch: 48
  steps: 19000
  bfloat16: true
