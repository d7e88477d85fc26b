python_distribution_package: apache-tvm-ffi
version: "==0.1.*"
library_glob: tvm_ffi/lib/libtvm_ffi.so
include_glob: tvm_ffi/include
