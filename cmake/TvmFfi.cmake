# The plugins that call providers through TVM FFI. They need no torch.

foreach(name IN LISTS INFINI_OPS_TVM_FFI_PLUGINS)
  infini_ops_add_plugin(${name})
  target_sources(infiniops_${name} PRIVATE src/linked/tvm_ffi/call.cc)
  if(INFINI_OPS_PLUGIN_${name}_USES_CUDA)
    infini_ops_use_cuda(infiniops_${name})
    # The provider needs the shared runtime, and does not say where it is.
    set_target_properties(infiniops_${name} PROPERTIES CUDA_RUNTIME_LIBRARY None)
    infini_ops_link_installed(${name} "" "${CUDA_cudart_LIBRARY}")
  endif()
  infini_ops_link_provider(${name})
endforeach()
