# Libraries beside libinfiniops.so that it loads on first use. Each links the
# installed packages that its kernels need, so the library itself links none.

function(infini_ops_add_plugin name)
  set(target infiniops_${name})
  add_library(${target} MODULE "${INFINI_OPS_GENERATED}/src/plugins/${name}.cc"
                               ${INFINI_OPS_PLUGIN_${name}_SOURCES})
  target_link_libraries(${target} PRIVATE infiniops infiniops_rules)
  target_link_options(${target} PRIVATE
    LINKER:--no-undefined LINKER:--exclude-libs,ALL LINKER:--enable-new-dtags)
  set_target_properties(${target} PROPERTIES INSTALL_RPATH "$ORIGIN")
  set_property(GLOBAL APPEND PROPERTY INFINI_OPS_PLUGIN_TARGETS ${target})
  get_property(all GLOBAL PROPERTY INFINI_OPS_PLUGIN_TARGETS)
  if(all STREQUAL target)
    target_sources(infiniops PRIVATE src/core/package.cc src/core/plugin.cc)
    target_link_libraries(infiniops PRIVATE ${CMAKE_DL_LIBS})
  endif()
endfunction()

# Makes the shared libraries in ARGN `NEEDED` entries of a plugin, used or not:
# some only register themselves, or serve a library that does not name them.
# The loader looks in `folders_in_site` of the site-packages folder that holds
# our own package, wherever that is, and then where the build found them.
function(infini_ops_link_installed name folders_in_site)
  set(target infiniops_${name})
  if(GENERATE_PYTHON_BINDINGS)
    list(TRANSFORM folders_in_site PREPEND "$ORIGIN/../../../")
    set_property(TARGET ${target} APPEND PROPERTY INSTALL_RPATH ${folders_in_site})
  endif()
  foreach(library IN LISTS ARGN)
    cmake_path(GET library PARENT_PATH folder)
    cmake_path(GET library FILENAME file)
    set_property(TARGET ${target} APPEND PROPERTY INSTALL_RPATH "${folder}")
    target_link_directories(${target} PRIVATE "${folder}")
    # By name, or one with no SONAME would be recorded by its whole path.
    target_link_libraries(${target} PRIVATE
                          "-Wl,--push-state,--no-as-needed,-l:${file},--pop-state")
  endforeach()
endfunction()

function(infini_ops_link_provider name)
  target_include_directories(infiniops_${name} SYSTEM PRIVATE
                             ${INFINI_OPS_PLUGIN_${name}_INCLUDES})
  infini_ops_link_installed(${name} "${INFINI_OPS_PLUGIN_${name}_FOLDERS_IN_SITE}"
                            ${INFINI_OPS_PLUGIN_${name}_LIBRARIES})
endfunction()
