python_distribution_package: vllm
version: ">=0.24"
library_glob: vllm/_moe_C_stable_libtorch.abi3.so
needs_python: true
