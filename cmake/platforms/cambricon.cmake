# ATen slots only.

set(package "${INFINI_OPS_TORCH_MLU_FOLDER}")
set(torch_adapter cambricon)
set(torch_adapter_includes "${INFINI_OPS_SDK}/include" "${package}/csrc")
set(torch_vendor_libraries "${package}/csrc/lib/libtorch_mlu.so")
