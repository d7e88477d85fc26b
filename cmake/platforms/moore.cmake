include(cmake/PortableKernels.cmake)
set(musa "${INFINI_OPS_SDK}")
set(MOORE_ARCH mp_22 CACHE STRING "Moore Threads' GPU architecture")
if(MOORE_ARCH STRLESS_EQUAL "mp_22")
  set(warp_size 128)
else()
  set(warp_size 32)
endif()
infini_ops_add_portable_kernels(
  COMPILER "${musa}/bin/mcc"
  FLAGS -x musa "--offload-arch=${MOORE_ARCH}" -fPIC -fvisibility=hidden -include musa_runtime.h
  INCLUDES "${musa}/include"
  LIBRARIES musart mublas LIBRARY_FOLDERS "${musa}/lib" "${musa}/lib64"
  WARP_SIZE ${warp_size})

set(package "${INFINI_OPS_TORCH_MUSA_FOLDER}")
set(torch_adapter moore)
set(torch_adapter_includes
    "${musa}/include" "${package}/.." "${package}/share/generated_cuda_compatible/include")
set(torch_vendor_libraries "${package}/lib/libmusa_python.so")
