# The plugins that run in PyTorch, and the bridge that they share.

add_library(infiniops_torch_bridge STATIC
  src/torch/bridge/entry.cc src/torch/bridge/tensors.cc)
target_link_libraries(infiniops_torch_bridge PUBLIC infiniops_rules)
target_include_directories(infiniops_torch_bridge SYSTEM PUBLIC
                           "${INFINI_OPS_TORCH_FOLDER}/include")
target_compile_features(infiniops_torch_bridge PUBLIC cxx_std_20)

set(torch_libraries torch torch_cpu c10)
if(WITH_NVIDIA AND EXISTS "${INFINI_OPS_TORCH_FOLDER}/lib/libc10_cuda.so")
  list(APPEND torch_libraries c10_cuda)
  target_include_directories(infiniops_torch_bridge SYSTEM PRIVATE
                             ${CUDAToolkit_INCLUDE_DIRS})
  set_source_files_properties(src/torch/bridge/entry.cc PROPERTIES COMPILE_DEFINITIONS
    "INFINI_OPS_TORCH_ADAPTER=\"torch/bridge/platforms/nvidia.h\"")
endif()
list(TRANSFORM torch_libraries REPLACE ".+" "${INFINI_OPS_TORCH_FOLDER}/lib/lib\\0.so")
# libtorch.so only names the libraries that register kernels as they load.
target_link_libraries(infiniops_torch_bridge INTERFACE
  -Wl,--push-state,--no-as-needed ${torch_libraries} -Wl,--pop-state)

cmake_path(GET INFINI_OPS_TORCH_FOLDER PARENT_PATH torch_site)
foreach(name IN LISTS INFINI_OPS_TORCH_PLUGINS)
  infini_ops_add_plugin(${name})
  infini_ops_search_package(${name} "${torch_site}" torch/lib)
  target_link_libraries(infiniops_${name} PRIVATE infiniops_torch_bridge)
  target_precompile_headers(infiniops_${name} PRIVATE <ATen/core/Tensor.h>)
  # It includes nothing of torch.
  set_source_files_properties("${INFINI_OPS_GENERATED}/src/plugins/${name}.cc"
                              PROPERTIES SKIP_PRECOMPILE_HEADERS ON)
endforeach()

if(INFINI_OPS_SELECTED_ATEN_FUNCTIONS)
  target_sources(infiniops_torch PRIVATE
    src/torch/aten/arguments.cc src/torch/aten/function.cc src/torch/aten/stack.cc
    src/torch/aten/weighted.cc)
endif()
