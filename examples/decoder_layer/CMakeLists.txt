# A project of its own. Point CMAKE_PREFIX_PATH at an installation of InfiniOps.
cmake_minimum_required(VERSION 3.24)
project(DecoderLayer LANGUAGES CXX)

find_package(InfiniOps REQUIRED)
add_executable(decoder_layer main.cc)
target_link_libraries(decoder_layer PRIVATE InfiniOps::infiniops)

# Only for the example's own memory and stream.
find_package(CUDAToolkit QUIET)
if(CUDAToolkit_FOUND)
  target_link_libraries(decoder_layer PRIVATE CUDA::cudart_static)
  target_compile_definitions(decoder_layer PRIVATE WITH_CUDA)
endif()
