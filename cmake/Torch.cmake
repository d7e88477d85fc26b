# The plugins that run in PyTorch, and the bridge that they share.

file(STRINGS "${INFINI_OPS_TORCH_FOLDER}/version.py" torch_version REGEX "^__version__")
string(REGEX MATCH "[0-9]+\\.[0-9]+" torch_version "${torch_version}")
if(torch_version AND torch_version VERSION_LESS 2.1)
  message(FATAL_ERROR " The slots that run in torch need torch 2.1 or later, but "
          "${INFINI_OPS_TORCH_FOLDER} is ${torch_version}. Upgrade it, or set WITH_TORCH=OFF.")
endif()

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
  if(torch_adapter STREQUAL "ascend")
    target_compile_definitions(infiniops_torch_bridge PRIVATE INFINI_OPS_HAS_STORAGE_ADAPTER)
  elseif(torch_adapter STREQUAL "cuda")
    target_sources(infiniops_torch_bridge PRIVATE src/torch/bridge/platforms/cuda_capture.cc)
    target_compile_definitions(infiniops_torch_bridge PRIVATE INFINI_OPS_HAS_CAPTURE_ADAPTER)
    target_link_libraries(infiniops_torch_bridge PRIVATE ${torch_adapter_runtime})
  endif()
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
    src/torch/aten/arguments.cc src/torch/aten/function.cc src/torch/aten/precedent.cc
    src/torch/aten/safeguards.cc src/torch/aten/shape_guards.cc src/torch/aten/stack.cc
    src/torch/aten/unused_products.cc src/torch/aten/value_guards.cc src/torch/aten/weighted.cc)
endif()
