# The NVIDIA back end.

if(NOT CMAKE_CUDA_COMPILER AND NOT DEFINED ENV{CUDACXX})
  find_program(CMAKE_CUDA_COMPILER nvcc HINTS "${INFINI_OPS_SDK}/bin")
endif()

if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  file(GLOB nvidia_devices /dev/nvidia[0-9]*)
  if(nvidia_devices AND CMAKE_VERSION VERSION_GREATER_EQUAL 3.24)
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

function(infini_ops_compile_cuda target)
  target_include_directories(${target} SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
  target_compile_options(${target} PRIVATE
    "$<$<COMPILE_LANGUAGE:CUDA>:--expt-relaxed-constexpr;--extended-lambda>"
    "$<$<COMPILE_LANGUAGE:CUDA>:-Xfatbin=-compress-all>")
  set_target_properties(${target} PROPERTIES
    CUDA_ARCHITECTURES "${architectures}"
    CUDA_STANDARD 17
    CUDA_VISIBILITY_PRESET hidden)
endfunction()

function(infini_ops_use_cuda target)
  infini_ops_compile_cuda(${target})
  target_sources(${target} PRIVATE ${INFINI_OPS_GPU_RUNTIME_SOURCES}
    src/native/cuda/kept_buffers.cc src/native/nvidia/graph_memory.cc
    src/native/nvidia/last_kernel.cc
    src/native/nvidia/launch.cc src/native/nvidia/scratch_memory.cc)
endfunction()

if(INFINI_OPS_SELECTED_SM90A_SOURCES AND architectures MATCHES "(^|;)90")
  add_library(infiniops_sm90a OBJECT ${INFINI_OPS_SELECTED_SM90A_SOURCES})
  infini_ops_compile_cuda(infiniops_sm90a)
  set_target_properties(infiniops_sm90a PROPERTIES CUDA_ARCHITECTURES OFF)
  target_compile_options(infiniops_sm90a PRIVATE
    "$<$<COMPILE_LANGUAGE:CUDA>:-gencode=arch=compute_90a,code=sm_90a>")
  target_link_libraries(infiniops_sm90a PRIVATE infiniops_internal)
  target_sources(infiniops PRIVATE $<TARGET_OBJECTS:infiniops_sm90a>)
  target_compile_definitions(infiniops_internal INTERFACE INFINI_OPS_WITH_SM90A)
endif()

set(torch_adapter cuda)
set(torch_adapter_includes ${CUDAToolkit_INCLUDE_DIRS})
set(torch_adapter_runtime CUDA::cudart_static)
set(torch_platform_libraries c10_cuda torch_cuda)

infini_ops_use_cuda(infiniops)
# The runtime is static, and cuBLASLt is opened on first use, so the library
# loads on a machine that has neither a driver nor a toolkit.
target_link_libraries(infiniops PRIVATE
                      "$<BUILD_INTERFACE:CUDA::cudart_static>" ${CMAKE_DL_LIBS})
set_source_files_properties(src/native/nvidia/cublaslt.cc PROPERTIES
  COMPILE_DEFINITIONS "INFINI_OPS_CUDA_LIBRARY_DIR=\"${CUDAToolkit_LIBRARY_DIR}\"")
