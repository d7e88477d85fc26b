# ATen slots only.

set(package "${INFINI_OPS_TORCH_NPU_FOLDER}")
set(torch_adapter ascend)
set(torch_adapter_includes "${INFINI_OPS_SDK}/include" "${package}/include")
set(torch_vendor_libraries "${package}/lib/libtorch_npu.so")
