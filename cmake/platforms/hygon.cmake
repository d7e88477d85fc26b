include(cmake/PortableKernels.cmake)
set(dtk "${INFINI_OPS_SDK}")

if(NOT HYGON_ARCH AND "$ENV{HYGON_ARCH}" STREQUAL "")
  find_program(rocminfo rocminfo HINTS "${dtk}/bin")
  infini_ops_uncache(rocminfo)
  execute_process(COMMAND "${rocminfo}" OUTPUT_VARIABLE agents ERROR_QUIET TIMEOUT 30)
  string(REGEX MATCH "gfx[0-9a-f]+" architecture "${agents}")
  if(NOT architecture)
    set(architecture gfx906)
    message(WARNING " rocminfo shows no GPU, so the kernels are for ${architecture}. "
                    "Set HYGON_ARCH for another, such as gfx936.")
  endif()
endif()
infini_ops_choose_architectures(HYGON_ARCH ${architecture})
list(TRANSFORM HYGON_ARCH PREPEND -arch= OUTPUT_VARIABLE targets)

# Releases differ in where they keep their CUDA.
file(GLOB versioned "${dtk}/cuda/cuda-*")
foreach(cuda IN ITEMS "${dtk}/cuda/cuda" ${versioned} "${dtk}/cuda")
  set(toolkit "${cuda}")
  if(EXISTS "${cuda}/bin/nvcc")
    break()
  endif()
endforeach()
infini_ops_add_portable_kernels(
  COMPILER "${toolkit}/bin/nvcc"
  # It is a wrapper, which may call `nvcc` by name.
  ENVIRONMENT "CUDA_PATH=${toolkit}" "CUDA_HOME=${toolkit}" "PATH=${toolkit}/bin:$ENV{PATH}"
  FLAGS ${targets} -Xcompiler -fPIC -Xcompiler -fvisibility=hidden
  INCLUDES "${toolkit}/include"
  LIBRARIES cudart cublas LIBRARY_FOLDERS "${toolkit}/lib64" "${toolkit}/lib"
  WARP_SIZE 64)

set(torch_adapter hygon)
set(torch_adapter_includes "${dtk}/include" "${dtk}/hip/include")
set(torch_platform_definitions USE_ROCM __HIP_PLATFORM_AMD__)
set(torch_platform_libraries c10_hip torch_hip)
