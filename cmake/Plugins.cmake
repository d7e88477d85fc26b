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

# Lets an installed plugin find the libraries in `folder` of the site-packages
# folder `site`: first beside our own package, wherever that is, then there.
function(infini_ops_search_package name site folder)
  if(GENERATE_PYTHON_BINDINGS)
    set_property(TARGET infiniops_${name} APPEND PROPERTY
                 INSTALL_RPATH "$ORIGIN/../../../${folder}")
  endif()
  set_property(TARGET infiniops_${name} APPEND PROPERTY
               INSTALL_RPATH "${site}/${folder}")
endfunction()
