# With Python bindings, the prefix is a site-packages folder, and the library,
# its headers and its CMake package go inside `infini/ops`.

include(CMakePackageConfigHelpers)

set(root "")
if(GENERATE_PYTHON_BINDINGS)
  set(root infini/ops/)
  install(DIRECTORY python/infini python/infiniops DESTINATION .
          PATTERN __pycache__ EXCLUDE)
  install(TARGETS _core LIBRARY DESTINATION ${root})
  install(FILES "${INFINI_OPS_GENERATED}/python/__init__.pyi" DESTINATION ${root})
endif()

install(TARGETS infiniops EXPORT InfiniOps
        LIBRARY DESTINATION ${root}lib INCLUDES DESTINATION ${root}include)
get_property(plugins GLOBAL PROPERTY INFINI_OPS_PLUGIN_TARGETS)
if(plugins)
  install(TARGETS ${plugins} LIBRARY DESTINATION ${root}lib)
endif()
list(TRANSFORM INFINI_OPS_HEADER_FOLDERS APPEND /)
install(DIRECTORY ${INFINI_OPS_HEADER_FOLDERS} DESTINATION ${root}include)

set(package_dir ${root}lib/cmake/InfiniOps)
install(EXPORT InfiniOps NAMESPACE InfiniOps:: FILE InfiniOpsConfig.cmake
        DESTINATION ${package_dir})
write_basic_package_version_file(InfiniOpsConfigVersion.cmake
                                 COMPATIBILITY AnyNewerVersion)
install(FILES "${PROJECT_BINARY_DIR}/InfiniOpsConfigVersion.cmake"
        DESTINATION ${package_dir})
