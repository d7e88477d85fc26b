transport: tvm_ffi
platforms: [cpu]
implementations:
  - operator: softmax
    slot: 16
    library: softmax_kernels
    symbol: linked::example::Softmax
    sources: [softmax.cc]
    required_symbols: [__tvm_ffi_softmax]
