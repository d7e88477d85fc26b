# The portable GPU kernels, for the vendors whose compilers CMake cannot drive.

set(INFINI_OPS_WARP_SIZE "" CACHE STRING "The lanes in a warp, if not the platform's usual")
set(INFINI_OPS_GPU_FLAGS "" CACHE STRING "More flags for a vendor's kernel compiler")

# Caches `variable`, the vendor's GPU architectures, from the environment or else as ARGN.
function(infini_ops_choose_architectures variable)
  set(default ${ARGN})
  if(NOT "$ENV{${variable}}" STREQUAL "")
    set(default "$ENV{${variable}}")
  endif()
  set(${variable} "${default}" CACHE STRING "The GPU architectures to build for")
  if(NOT ${variable} MATCHES "^[A-Za-z0-9_][A-Za-z0-9_:+,;-]*$")
    message(FATAL_ERROR " ${variable} must name GPU architectures, got \"${${variable}}\".")
  endif()
  message(STATUS "${variable}: ${${variable}}")
endfunction()

# `COMPILER` and its `FLAGS` make each `.cu` file an object, and the C++ compiler
# does the rest. `INCLUDES` serve both. `LACKS_DOUBLE` leaves the float64 kernels out.
# Sets `vendor_libraries` to the files of `LIBRARIES`.
function(infini_ops_add_portable_kernels)
  cmake_parse_arguments(PARSE_ARGV 0 vendor LACKS_DOUBLE "COMPILER;WARP_SIZE"
                        "ENVIRONMENT;FLAGS;INCLUDES;LIBRARIES;LIBRARY_FOLDERS")
  set(name ${INFINI_OPS_ACCELERATOR})
  list(GET ${name}_VARIABLES 0 variable)
  set(remedy "Set ${variable} to ${${name}_SDK}.")
  if(INFINI_OPS_WARP_SIZE MATCHES "^(32|64|128)$")
    set(vendor_WARP_SIZE ${INFINI_OPS_WARP_SIZE})
  elseif(NOT INFINI_OPS_WARP_SIZE STREQUAL "")
    message(FATAL_ERROR " INFINI_OPS_WARP_SIZE must be 32, 64 or 128, got ${INFINI_OPS_WARP_SIZE}.")
  endif()

  target_sources(infiniops PRIVATE ${INFINI_OPS_GPU_RUNTIME_SOURCES}
                 src/native/cuda/kept_buffers.cc src/native/cuda/vendors/plain.cc)
  target_include_directories(infiniops SYSTEM PRIVATE ${vendor_INCLUDES})
  target_compile_definitions(infiniops PRIVATE INFINI_OPS_WARP_SIZE=${vendor_WARP_SIZE})
  if(vendor_LACKS_DOUBLE)
    target_compile_definitions(infiniops PRIVATE INFINI_OPS_GPU_LACKS_DOUBLE)
  endif()
  set(files "")
  foreach(library IN LISTS vendor_LIBRARIES)
    find_library(${library}_file ${library} PATHS ${vendor_LIBRARY_FOLDERS} NO_DEFAULT_PATH)
    infini_ops_uncache(${library}_file)
    if(NOT ${library}_file)
      message(FATAL_ERROR " ${INFINI_OPS_SDK} has no library ${library}. ${remedy}")
    endif()
    target_link_libraries(infiniops PRIVATE "$<BUILD_INTERFACE:${${library}_file}>")
    list(APPEND files "${${library}_file}")
  endforeach()
  set(vendor_libraries ${files} PARENT_SCOPE)
  set_target_properties(infiniops PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)

  set(kernels ${INFINI_OPS_SELECTED_SOURCES})
  list(FILTER kernels INCLUDE REGEX "\\.cu$")
  if(kernels AND NOT EXISTS "${vendor_COMPILER}")
    message(FATAL_ERROR " The kernel compiler ${vendor_COMPILER} does not exist. ${remedy}")
  endif()
  separate_arguments(more_flags UNIX_COMMAND "${INFINI_OPS_GPU_FLAGS}")
  # Kernels share structs and strings with the host's code.
  string(REGEX MATCHALL "-D *_GLIBCXX_USE_CXX11_ABI=[01]" abi_flags "${CMAKE_CXX_FLAGS}")
  string(REPLACE " " "" abi_flags "${abi_flags}")
  foreach(kernel IN LISTS kernels)
    string(REGEX REPLACE ".*/src/" "" shown "${kernel}")
    string(REPLACE / . object "${shown}")
    set(object "${PROJECT_BINARY_DIR}/kernels/${object}.o")
    set(headers DEPFILE "${object}.d")
    if(CMAKE_VERSION VERSION_LESS 3.20 AND CMAKE_GENERATOR MATCHES Makefiles)
      set(headers IMPLICIT_DEPENDS CXX "${kernel}")
    endif()
    add_custom_command(
      OUTPUT "${object}"
      COMMAND "${CMAKE_COMMAND}" -E env ${vendor_ENVIRONMENT} "${vendor_COMPILER}"
              ${vendor_FLAGS} -std=c++17 -O3 ${more_flags}
              "-I$<JOIN:$<TARGET_PROPERTY:infiniops,INCLUDE_DIRECTORIES>,;-I>"
              "-D$<JOIN:$<TARGET_PROPERTY:infiniops,COMPILE_DEFINITIONS>,;-D>" ${abi_flags}
              -MD -MF "${object}.d" -c "${kernel}" -o "${object}"
      DEPENDS "${kernel}"
      ${headers}
      COMMENT "Building the kernels of ${shown}"
      COMMAND_EXPAND_LISTS VERBATIM)
    target_sources(infiniops PRIVATE "${object}")
  endforeach()
  file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/kernels")
endfunction()
