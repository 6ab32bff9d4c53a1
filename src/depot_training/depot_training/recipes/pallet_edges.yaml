# The shipped edge locator.
kind: pallet_edges
network: {line: 64, edge: 96, shared: 12}
data: {examples: 80000, seed: 1}
training: {optimiser: adamw, rate: 0.002, momentum: 0.9, decay: 0.05, batch: 64, steps: 60000}
