# Libraries beside libinfiniops.so that it loads on first use. Each links the
# installed packages that its kernels need, so the library itself links none.

# Building the target `infiniops` builds its plugins, which therefore cannot wait
# for it. They link an empty library of the same name instead.
function(infini_ops_enable_plugins)
  target_sources(infiniops PRIVATE src/core/package.cc src/core/plugin.cc)
  target_link_libraries(infiniops PRIVATE ${CMAKE_DL_LIBS})
  set(folder "${PROJECT_BINARY_DIR}/stub")
  file(GENERATE OUTPUT "${folder}/empty.cc" CONTENT "")
  add_library(infiniops_stub SHARED "${folder}/empty.cc")
  set_target_properties(infiniops_stub PROPERTIES
                        OUTPUT_NAME infiniops LIBRARY_OUTPUT_DIRECTORY "${folder}")
endfunction()

function(infini_ops_add_plugin name)
  if(NOT TARGET infiniops_stub)
    infini_ops_enable_plugins()
  endif()
  set(target infiniops_${name})
  add_library(${target} MODULE "${INFINI_OPS_GENERATED}/src/plugins/${name}.cc"
                               ${INFINI_OPS_PLUGIN_${name}_SOURCES})
  add_dependencies(infiniops ${target})
  target_link_libraries(${target} PRIVATE
    -Wl,--push-state,--no-as-needed infiniops_stub -Wl,--pop-state infiniops_rules)
  target_link_options(${target} PRIVATE LINKER:--exclude-libs,ALL LINKER:--enable-new-dtags)
  set_target_properties(${target} PROPERTIES BUILD_RPATH "$ORIGIN" INSTALL_RPATH "$ORIGIN")
  set_property(GLOBAL APPEND PROPERTY INFINI_OPS_PLUGIN_TARGETS ${target})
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
    get_filename_component(folder "${library}" DIRECTORY)
    get_filename_component(file "${library}" NAME)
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
