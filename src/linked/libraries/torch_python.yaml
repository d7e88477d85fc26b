python_distribution_package: torch
library_glob: torch/lib/libtorch_python.so
needs_python: true
