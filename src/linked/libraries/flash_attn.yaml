python_distribution_package: flash-attn
# Earlier releases have no namespace, and later ones other parameters.
version: ">=2.7.4,<2.8.4"
library_glob: flash_attn_2_cuda*.so
link_libraries: [torch_python]
