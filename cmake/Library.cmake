# libinfiniops.so: the core, the selected rules and kernels, and the table.

# How the library's own code is compiled.
add_library(infiniops_internal INTERFACE)
target_include_directories(infiniops_internal INTERFACE
  "${PROJECT_SOURCE_DIR}/src" "${PROJECT_SOURCE_DIR}/include"
  "${INFINI_OPS_GENERATED}/include" "${INFINI_OPS_GENERATED}/src")
target_compile_options(infiniops_internal INTERFACE
  "$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wno-missing-field-initializers>"
  "$<$<COMPILE_LANGUAGE:CXX>:-fno-math-errno>")

# What kernels build on, in the library and in its plugins alike.
add_library(infiniops_rules STATIC
  src/core/fail.cc
  src/core/forks.cc
  src/core/overlap.cc
  src/core/views.cc
  src/ops/checks.cc
  ${INFINI_OPS_SELECTED_RULE_SOURCES})
target_link_libraries(infiniops_rules PUBLIC infiniops_internal)

add_library(infiniops SHARED
  src/core/build.cc
  src/core/device.cc
  src/core/dispatch.cc
  src/core/operands.cc
  src/core/tensor.cc
  src/core/trace.cc
  src/native/runtime.cc
  "${INFINI_OPS_GENERATED}/src/dispatch_table.cc"
  "${INFINI_OPS_GENERATED}/src/outputs.cc"
  "${INFINI_OPS_GENERATED}/src/providers.cc"
  "${INFINI_OPS_GENERATED}/src/steps.cc"
  ${INFINI_OPS_SELECTED_SOURCES})
add_library(InfiniOps::infiniops ALIAS infiniops)

# Most of a small file's time would go on the standard headers that these bring.
foreach(target IN ITEMS infiniops infiniops_rules)
  target_precompile_headers(${target} PRIVATE
    "$<$<COMPILE_LANGUAGE:CXX>:<infini/ops/operator.h$<ANGLE-R>>"
    "$<$<COMPILE_LANGUAGE:CXX>:<core/fail.h$<ANGLE-R>>"
    "$<$<COMPILE_LANGUAGE:CXX>:<cmath$<ANGLE-R>>")
endforeach()

target_compile_features(infiniops PUBLIC cxx_std_17)
target_include_directories(infiniops INTERFACE
  "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>"
  "$<BUILD_INTERFACE:${INFINI_OPS_GENERATED}/include>")
set(INFINI_OPS_HEADER_FOLDERS "${PROJECT_SOURCE_DIR}/include" "${INFINI_OPS_GENERATED}/include")
target_link_libraries(infiniops PRIVATE "$<BUILD_INTERFACE:infiniops_rules>")
target_link_options(infiniops PRIVATE
  LINKER:--no-undefined LINKER:--exclude-libs,ALL LINKER:-Bsymbolic-functions
  "LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map")

set(cxx11_abi "${INFINI_OPS_TORCH_CXX11_ABI}")
if(NOT TORCH_CXX11_ABI STREQUAL "")
  set(cxx11_abi 0)
  if(TORCH_CXX11_ABI)
    set(cxx11_abi 1)
  endif()
  if(DEFINED INFINI_OPS_TORCH_CXX11_ABI AND NOT cxx11_abi EQUAL INFINI_OPS_TORCH_CXX11_ABI)
    message(FATAL_ERROR " TORCH_CXX11_ABI is ${TORCH_CXX11_ABI}, but the torch in "
                        "${INFINI_OPS_TORCH_FOLDER} has ${INFINI_OPS_TORCH_CXX11_ABI}.")
  endif()
endif()
if(cxx11_abi STREQUAL "0")
  target_compile_definitions(infiniops_internal INTERFACE _GLIBCXX_USE_CXX11_ABI=0)
  target_compile_definitions(infiniops INTERFACE _GLIBCXX_USE_CXX11_ABI=0)
endif()

foreach(platform IN LISTS INFINI_OPS_PLATFORMS)
  string(TOUPPER "${platform}" platform)
  target_compile_definitions(infiniops_internal INTERFACE "INFINI_OPS_WITH_${platform}")
endforeach()
if(INFINI_OPS_ACCELERATOR)
  target_compile_definitions(infiniops PRIVATE
                             INFINI_OPS_ACCELERATOR=${${INFINI_OPS_ACCELERATOR}_enumerator})
endif()
set_source_files_properties(src/core/build.cc PROPERTIES
  COMPILE_DEFINITIONS "INFINI_OPS_VERSION=\"${PROJECT_VERSION}\"")

# What the GPU kernels build on, with every vendor.
set(INFINI_OPS_GPU_RUNTIME_SOURCES
  src/native/cuda/device_guard.cc src/native/cuda/devices.cc src/native/cuda/scratch.cc)

if(INFINI_OPS_ACCELERATOR MATCHES "nvidia|metax|iluvatar|moore|hygon")
  target_compile_definitions(infiniops PRIVATE INFINI_OPS_WITH_GPU_KERNELS)
else()
  # The kernels that all devices share are then plain C++.
  set(shared_kernels ${INFINI_OPS_SELECTED_SOURCES})
  list(FILTER shared_kernels INCLUDE REGEX "/src/native/shared/.*\\.cu$")
  set_source_files_properties(${shared_kernels} PROPERTIES LANGUAGE CXX)
endif()
