library: softmax_kernels
link_libraries: [tvm_ffi]
required_symbols: [__tvm_ffi_softmax]
