platforms: [cpu, cuda]
implementations:
  - operator: cat
    slot: 0
    symbol: shared::Cat
    sources: [cat.cc]
    calls: [copy]
