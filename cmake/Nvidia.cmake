# The NVIDIA back end.

if(NOT CMAKE_CUDA_COMPILER AND NOT DEFINED ENV{CUDACXX})
  find_program(CMAKE_CUDA_COMPILER nvcc HINTS ENV CUDA_HOME PATHS /usr/local/cuda
               PATH_SUFFIXES bin)
  if(NOT CMAKE_CUDA_COMPILER)
    message(FATAL_ERROR "WITH_NVIDIA is on, but nvcc was not found. "
                        "Set CUDA_HOME to the CUDA toolkit.")
  endif()
endif()

if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  file(GLOB nvidia_devices /dev/nvidia[0-9]*)
  if(nvidia_devices)
    set(CMAKE_CUDA_ARCHITECTURES native)
  else()
    set(CMAKE_CUDA_ARCHITECTURES 80-real 90)
  endif()
endif()
enable_language(CUDA)
find_package(CUDAToolkit 12 REQUIRED)

set(architectures ${CMAKE_CUDA_ARCHITECTURES})
if(architectures STREQUAL "native")
  set(architectures ${CMAKE_CUDA_ARCHITECTURES_NATIVE})
elseif(architectures MATCHES "^all(-major)?$")
  if(architectures STREQUAL "all")
    set(architectures ${CMAKE_CUDA_ARCHITECTURES_ALL})
  else()
    set(architectures ${CMAKE_CUDA_ARCHITECTURES_ALL_MAJOR})
  endif()
  list(FILTER architectures EXCLUDE REGEX "^[1-7][0-9]($|[^0-9])")
endif()
foreach(architecture IN LISTS architectures)
  if(NOT architecture MATCHES "^([89][0-9]|[0-9][0-9][0-9])($|[^0-9])")
    message(FATAL_ERROR "CMAKE_CUDA_ARCHITECTURES holds ${architecture}, but "
                        "the NVIDIA back end needs 80 (Ampere) or newer.")
  endif()
endforeach()
message(STATUS "CUDA architectures: ${architectures}")

function(infini_ops_use_cuda target)
  target_sources(${target} PRIVATE
    src/native/cuda/device_guard.cc src/native/cuda/devices.cc
    src/native/cuda/scratch.cc)
  target_include_directories(${target} SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
  target_compile_options(${target} PRIVATE
    "$<$<COMPILE_LANGUAGE:CUDA>:--expt-relaxed-constexpr;--extended-lambda>"
    "$<$<COMPILE_LANGUAGE:CUDA>:-Xfatbin=-compress-all>")
  set_target_properties(${target} PROPERTIES
    CUDA_ARCHITECTURES "${architectures}"
    CUDA_STANDARD 17
    CUDA_VISIBILITY_PRESET hidden)
endfunction()

infini_ops_use_cuda(infiniops)
# The runtime is static, and cuBLASLt is opened on first use, so the library
# loads on a machine that has neither a driver nor a toolkit.
target_link_libraries(infiniops PRIVATE
                      "$<BUILD_INTERFACE:CUDA::cudart_static>" ${CMAKE_DL_LIBS})
set_source_files_properties(src/native/nvidia/cublaslt.cc PROPERTIES
  COMPILE_DEFINITIONS "INFINI_OPS_CUDA_LIBRARY_DIR=\"${CUDAToolkit_LIBRARY_DIR}\"")
