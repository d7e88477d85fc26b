python_distribution_package: softmax-kernels
version: ">=1,<2"
library_glob: softmax_kernels/*.so
link_libraries: [tvm_ffi]
