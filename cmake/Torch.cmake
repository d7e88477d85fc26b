# The plugins that run in PyTorch, and the bridge that they share.

add_library(infiniops_torch_bridge STATIC
  src/torch/bridge/entry.cc src/torch/bridge/tensors.cc)
target_link_libraries(infiniops_torch_bridge PUBLIC infiniops_rules)
target_include_directories(infiniops_torch_bridge SYSTEM PUBLIC
                           "${INFINI_OPS_TORCH_FOLDER}/include")
target_compile_features(infiniops_torch_bridge PUBLIC cxx_std_20)

# libtorch.so only names the libraries that register kernels as they load.
set(torch_libraries torch torch_cpu c10)
if((WITH_NVIDIA OR WITH_METAX) AND EXISTS "${INFINI_OPS_TORCH_FOLDER}/lib/libc10_cuda.so")
  list(APPEND torch_libraries c10_cuda torch_cuda)
  if(WITH_NVIDIA)
    set(platform nvidia)
    set(platform_includes ${CUDAToolkit_INCLUDE_DIRS})
  else()
    set(platform metax)
    find_path(MACA_PATH include/mcr HINTS ENV MACA_PATH PATHS /opt/maca)
    if(NOT MACA_PATH)
      message(FATAL_ERROR "WITH_METAX needs the MACA SDK. Set MACA_PATH to it.")
    endif()
    set(platform_includes "${MACA_PATH}/include" "${MACA_PATH}/include/mcr"
                          "${MACA_PATH}/tools/cu-bridge/include")
    target_compile_definitions(infiniops_torch_bridge PUBLIC USE_MACA)
  endif()
  target_include_directories(infiniops_torch_bridge SYSTEM PRIVATE ${platform_includes})
  set_source_files_properties(src/torch/bridge/entry.cc PROPERTIES COMPILE_DEFINITIONS
    "INFINI_OPS_TORCH_ADAPTER=\"torch/bridge/platforms/${platform}.h\"")
endif()
list(TRANSFORM torch_libraries REPLACE ".+" "${INFINI_OPS_TORCH_FOLDER}/lib/lib\\0.so")

foreach(name IN LISTS INFINI_OPS_TORCH_PLUGINS)
  infini_ops_add_plugin(${name})
  target_link_libraries(infiniops_${name} PRIVATE infiniops_torch_bridge)
  infini_ops_link_installed(${name} torch/lib ${torch_libraries})
  infini_ops_link_provider(${name})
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
