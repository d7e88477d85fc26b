# libinfiniops.so: the core, the selected rules and kernels, and the table.

# How the library's own code is compiled.
add_library(infiniops_internal INTERFACE)
target_include_directories(infiniops_internal INTERFACE
  "${PROJECT_SOURCE_DIR}/src" "${PROJECT_SOURCE_DIR}/include"
  "${INFINI_OPS_GENERATED}/include")
target_compile_options(infiniops_internal INTERFACE
  "$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wno-missing-field-initializers>"
  "$<$<COMPILE_LANGUAGE:CXX>:-fno-math-errno>")

add_library(infiniops SHARED
  src/core/build.cc
  src/core/device.cc
  src/core/dispatch.cc
  src/core/fail.cc
  src/core/operands.cc
  src/core/overlap.cc
  src/core/tensor.cc
  src/core/views.cc
  src/native/runtime.cc
  src/ops/checks.cc
  "${INFINI_OPS_GENERATED}/src/dispatch_table.cc"
  ${INFINI_OPS_SELECTED_SOURCES})
add_library(InfiniOps::infiniops ALIAS infiniops)

target_compile_features(infiniops PUBLIC cxx_std_17)
target_include_directories(infiniops INTERFACE
  "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>"
  "$<BUILD_INTERFACE:${INFINI_OPS_GENERATED}/include>")
target_link_libraries(infiniops PRIVATE "$<BUILD_INTERFACE:infiniops_internal>")
target_link_options(infiniops PRIVATE
  LINKER:--no-undefined LINKER:--exclude-libs,ALL LINKER:-Bsymbolic-functions)

foreach(platform IN LISTS INFINI_OPS_PLATFORMS)
  string(TOUPPER "${platform}" platform)
  list(APPEND build_definitions "INFINI_OPS_WITH_${platform}")
endforeach()
set_source_files_properties(src/core/build.cc src/native/runtime.cc PROPERTIES
  COMPILE_DEFINITIONS
  "${build_definitions};INFINI_OPS_VERSION=\"${PROJECT_VERSION}\"")
