platforms: [cuda]
implementations:
  - operator: embedding
    slot: 0
    symbol: cuda::Embedding
    sources: [embedding.cu, gather.cu]
  - operator: index_select
    slot: 0
    symbol: cuda::IndexSelect
    sources: [index_select.cc, gather.cu]
