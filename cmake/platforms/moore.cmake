include(cmake/PortableKernels.cmake)
set(musa "${INFINI_OPS_SDK}")
infini_ops_choose_architectures(MOORE_ARCH mp_22 mp_31)
list(TRANSFORM MOORE_ARCH PREPEND --offload-arch= OUTPUT_VARIABLE targets)
# Warps have 128 lanes up to mp_22, but `__shfl_xor_sync` spans only 32 of them.
if(INFINI_OPS_WARP_SIZE MATCHES "^(64|128)$")
  message(WARNING " INFINI_OPS_WARP_SIZE is ignored: Moore's kernels work in groups of 32 lanes.")
  set(INFINI_OPS_WARP_SIZE 32)
endif()
infini_ops_add_portable_kernels(
  COMPILER "${musa}/bin/mcc"
  FLAGS -x musa ${targets} -fPIC -fvisibility=hidden -include musa_runtime.h
  INCLUDES "${musa}/include"
  LIBRARIES musart mublas LIBRARY_FOLDERS "${musa}/lib" "${musa}/lib64"
  WARP_SIZE 32 LACKS_DOUBLE)

set(package "${INFINI_OPS_TORCH_MUSA_FOLDER}")
set(torch_adapter moore)
set(torch_adapter_includes
    "${musa}/include" "${package}/.." "${package}/share/generated_cuda_compatible/include")
set(torch_vendor_libraries "${package}/lib/libmusa_python.so")
