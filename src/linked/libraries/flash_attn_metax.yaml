python_distribution_package: flash-attn
version: "==2.6.*"
library_glob: flash_attn_2_cuda*.so
link_libraries: [torch_python]
