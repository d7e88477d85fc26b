include(cmake/PortableKernels.cmake)
set(maca "${INFINI_OPS_SDK}")
infini_ops_add_portable_kernels(
  COMPILER "${maca}/mxgpu_llvm/bin/mxcc" ENVIRONMENT "MACA_PATH=${maca}"
  FLAGS -x maca -fPIC -fvisibility=hidden -include mcr/mc_runtime.h
  INCLUDES "${maca}/include" "${maca}/include/mcr" "${maca}/include/common"
  LIBRARIES mcruntime mcblas LIBRARY_FOLDERS "${maca}/lib" "${maca}/lib64"
  WARP_SIZE 64)

set(torch_adapter cuda)
set(torch_adapter_includes
    "${maca}/include" "${maca}/include/mcr" "${maca}/tools/cu-bridge/include")
set(torch_adapter_runtime ${vendor_libraries})
set(torch_platform_definitions USE_MACA)
set(torch_platform_libraries c10_cuda torch_cuda)
set(torch_vendor_libraries "${maca}/lib/libruntime_cu.so")
