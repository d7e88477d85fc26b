# The options but for the accelerators', and the settings that hold for every target.

option(AUTO_DETECT_DEVICES "Turn on the back end of a GPU that is present" ON)

option(WITH_CPU "Build the CPU back end" ON)
option(WITH_LINKED "Link providers from installed Python packages" OFF)
option(GENERATE_PYTHON_BINDINGS "Build the Python package" OFF)
option(AUTO_DETECT_BACKENDS "Turn on WITH_TORCH, if unset, where torch is found" OFF)
set(WITH_TORCH "" CACHE STRING "Build the ATen slots: ON, OFF, or empty to detect")
set(INFINI_OPS_OPS "" CACHE STRING "The operators to build: a list, or a JSON file")
set(INFINI_OPS_TORCH_OPS "" CACHE STRING "The operators that keep slot 8")
set(INFINI_OPS_LINKED_OPS "" CACHE STRING "The operators that keep linked providers")
set(INFINI_OPS_PROVIDER_DIRS "" CACHE STRING "More folders of provider manifests")
option(INFINI_OPS_SMOKE_BUILD "Build a few common operators, if none are selected" OFF)
option(GENERATE_OPERATOR_CALL_INSTANTIATIONS "No effect: calls are always in the library" ON)
set(INFINI_RT_ROOT "$ENV{INFINI_RT_ROOT}" CACHE PATH "InfiniRT's prefix, if callers use it")
set(TORCH_CXX11_ABI "" CACHE STRING "libstdc++'s ABI: 0, 1, or empty for torch's")
option(INFINI_OPS_BUILD_TESTS "Build the C++ tests" OFF)

# CPU instruction sets, narrowest first, as `cpu::Isa` counts them. Tests that
# build afresh give only the first.
if(NOT DEFINED INFINI_OPS_ISAS)
  set(INFINI_OPS_ISAS baseline)
  if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
    list(APPEND INFINI_OPS_ISAS avx2 avx512)
  endif()
endif()

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
