# The plugins that run in PyTorch, and the bridge that they share.

add_library(infiniops_torch_bridge STATIC
  src/torch/bridge/entry.cc src/torch/bridge/tensors.cc)
target_link_libraries(infiniops_torch_bridge PUBLIC infiniops_rules)
target_include_directories(infiniops_torch_bridge SYSTEM PUBLIC
                           "${INFINI_OPS_TORCH_FOLDER}/include")
target_compile_features(infiniops_torch_bridge PUBLIC cxx_std_20)

# libtorch.so only names the libraries that register kernels as they load.
set(torch_libraries torch torch_cpu c10)
if(INFINI_OPS_ACCELERATOR IN_LIST INFINI_OPS_TORCH_PLATFORMS)
  # The platform's file has set these.
  list(APPEND torch_libraries ${torch_platform_libraries})
  target_sources(infiniops_torch_bridge PRIVATE src/torch/bridge/platforms/${torch_adapter}.cc)
  target_include_directories(infiniops_torch_bridge SYSTEM PRIVATE ${torch_adapter_includes})
  target_compile_definitions(infiniops_torch_bridge
    PUBLIC ${torch_platform_definitions} PRIVATE INFINI_OPS_HAS_STREAM_ADAPTER)
else()
  set(torch_vendor_libraries "")
endif()
list(TRANSFORM torch_libraries REPLACE ".+" "${INFINI_OPS_TORCH_FOLDER}/lib/lib\\0.so")

foreach(name IN LISTS INFINI_OPS_TORCH_PLUGINS)
  infini_ops_add_plugin(${name})
  target_link_libraries(infiniops_${name} PRIVATE infiniops_torch_bridge)
  infini_ops_link_installed(${name} torch/lib ${torch_libraries} ${torch_vendor_libraries})
  infini_ops_link_provider(${name})
  target_precompile_headers(infiniops_${name} PRIVATE <ATen/core/Tensor.h>)
  # It includes nothing of torch.
  set_source_files_properties("${INFINI_OPS_GENERATED}/src/plugins/${name}.cc"
                              PROPERTIES SKIP_PRECOMPILE_HEADERS ON SKIP_UNITY_BUILD_INCLUSION ON)
endforeach()

# Each of these small files would spend seconds on torch's templates.
if(TARGET infiniops_torch)
  set_target_properties(infiniops_torch PROPERTIES
    UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0 DISABLE_PRECOMPILE_HEADERS ON)
endif()

if(INFINI_OPS_SELECTED_ATEN_FUNCTIONS)
  target_sources(infiniops_torch PRIVATE
    src/torch/aten/arguments.cc src/torch/aten/function.cc src/torch/aten/stack.cc
    src/torch/aten/weighted.cc)
endif()
