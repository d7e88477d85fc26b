python_distribution_package: flashinfer-jit-cache
built_from: flashinfer-python
# The functions keep their names as their parameters change.
version: ">=0.6.7,<0.7"
library_glob: flashinfer_jit_cache/jit_cache/sampling/sampling.so
link_libraries: [tvm_ffi]
