include(cmake/PortableKernels.cmake)
set(corex "${INFINI_OPS_SDK}")
infini_ops_choose_architectures(ILUVATAR_ARCH ivcore20)
list(TRANSFORM ILUVATAR_ARCH PREPEND --cuda-gpu-arch= OUTPUT_VARIABLE targets)
infini_ops_add_portable_kernels(
  COMPILER "${corex}/bin/clang++"
  FLAGS -x ivcore ${targets} "--cuda-path=${corex}" -D__ILUVATAR__
        -fPIC -fvisibility=hidden -include cuda_runtime.h
  INCLUDES "${corex}/include"
  LIBRARIES cudart cublas LIBRARY_FOLDERS "${corex}/lib64" "${corex}/lib"
  WARP_SIZE 64 LACKS_DOUBLE)

set(torch_adapter cuda)
set(torch_adapter_includes "${corex}/include")
set(torch_adapter_runtime ${vendor_libraries})
set(torch_platform_libraries c10_cuda torch_cuda)
