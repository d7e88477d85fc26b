python_distribution_package: flashinfer-jit-cache
built_from: flashinfer-python
# The functions keep their names as their parameters change.
version: ">=0.6.7,<0.8"
# From 0.7 on, the modules are in further packages, one for each GPU architecture.
library_glob: flashinfer_jit_cache*/**/sampling/sampling.so
has_variants: true
link_libraries: [tvm_ffi]
