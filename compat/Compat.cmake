# What builds written for the original expect of the target `infiniops`.

target_sources(infiniops PRIVATE
  compat/src/device_runtime.cc compat/src/half_float.cc "${INFINI_OPS_GENERATED}/src/makers.cc")
# Few programs call these, and none in a loop.
set_source_files_properties("${INFINI_OPS_GENERATED}/src/makers.cc" PROPERTIES
                            COMPILE_OPTIONS -Os SKIP_PRECOMPILE_HEADERS ON)

set(compat_includes "${INFINI_OPS_GENERATED}/short_names")
list(APPEND INFINI_OPS_HEADER_FOLDERS "${CMAKE_CURRENT_LIST_DIR}/include" ${compat_includes})
target_include_directories(infiniops INTERFACE "$<BUILD_INTERFACE:${CMAKE_CURRENT_LIST_DIR}/include>")
target_include_directories(infiniops_internal INTERFACE "${CMAKE_CURRENT_LIST_DIR}/include")

if(INFINI_RT_ROOT AND EXISTS "${INFINI_RT_ROOT}/include/infini/rt.h")
  message(STATUS "InfiniRT: ${INFINI_RT_ROOT}")
  list(APPEND compat_includes "${INFINI_RT_ROOT}/include")
  file(GLOB infinirt "${INFINI_RT_ROOT}/lib*/libinfinirt.so")
  target_link_libraries(infiniops INTERFACE "$<BUILD_INTERFACE:${infinirt}>")
elseif(INFINI_RT_ROOT)
  message(WARNING " INFINI_RT_ROOT is ignored: ${INFINI_RT_ROOT} has no include/infini/rt.h.")
endif()

# As system folders they come last, so that `config.h` hides nobody's own.
foreach(folder IN LISTS compat_includes)
  target_include_directories(infiniops SYSTEM INTERFACE "$<BUILD_INTERFACE:${folder}>")
endforeach()
if(INFINI_OPS_HAS_USERS_KERNELS OR INFINI_OPS_PLUGINS_WITH_HEADERS)
  target_include_directories(infiniops_internal SYSTEM INTERFACE ${compat_includes})
endif()

# The original's build folder has the library in `src`. Its plugins must be beside it.
get_property(plugins GLOBAL PROPERTY INFINI_OPS_PLUGIN_TARGETS)
file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/src")
foreach(target IN LISTS plugins ITEMS infiniops)
  file(CREATE_LINK "../lib${target}.so" "${PROJECT_BINARY_DIR}/src/lib${target}.so"
       RESULT ignored SYMBOLIC)
endforeach()
