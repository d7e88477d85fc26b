platforms: [cpu]
implementations:
  - operator: embedding
    slot: 0
    symbol: cpu::Embedding
    sources: [embedding.cc]
  - operator: index_select
    slot: 0
    symbol: cpu::IndexSelect
    sources: [index_select.cc]
