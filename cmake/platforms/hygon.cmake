include(cmake/PortableKernels.cmake)
set(dtk "${INFINI_OPS_SDK}")
set(HYGON_ARCH gfx906 CACHE STRING "Hygon's GPU architecture")

# Releases differ in where they keep their CUDA.
file(GLOB versioned "${dtk}/cuda/cuda-*")
foreach(cuda IN ITEMS "${dtk}/cuda/cuda" ${versioned} "${dtk}/cuda")
  set(toolkit "${cuda}")
  if(EXISTS "${cuda}/bin/nvcc")
    break()
  endif()
endforeach()
infini_ops_add_portable_kernels(
  COMPILER "${toolkit}/bin/nvcc" ENVIRONMENT "CUDA_PATH=${toolkit}"
  FLAGS "-arch=${HYGON_ARCH}" -Xcompiler -fPIC -Xcompiler -fvisibility=hidden
  INCLUDES "${toolkit}/include"
  LIBRARIES cudart cublas LIBRARY_FOLDERS "${toolkit}/lib64" "${toolkit}/lib"
  WARP_SIZE 64)

set(torch_adapter hygon)
set(torch_adapter_includes "${dtk}/include" "${dtk}/hip/include")
set(torch_platform_definitions USE_ROCM __HIP_PLATFORM_AMD__)
set(torch_platform_libraries c10_hip torch_hip)
