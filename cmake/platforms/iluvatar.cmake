include(cmake/PortableKernels.cmake)
set(corex "${INFINI_OPS_SDK}")
set(ILUVATAR_ARCH ivcore20 CACHE STRING "Iluvatar's GPU architecture")
infini_ops_add_portable_kernels(
  COMPILER "${corex}/bin/clang++"
  FLAGS -x ivcore "--cuda-gpu-arch=${ILUVATAR_ARCH}" "--cuda-path=${corex}" -D__ILUVATAR__
        -fPIC -fvisibility=hidden -include cuda_runtime.h
  INCLUDES "${corex}/include"
  LIBRARIES cudart cublas LIBRARY_FOLDERS "${corex}/lib64" "${corex}/lib"
  WARP_SIZE 64)

set(torch_adapter cuda)
set(torch_adapter_includes "${corex}/include")
set(torch_platform_libraries c10_cuda torch_cuda)
