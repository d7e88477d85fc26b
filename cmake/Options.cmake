# The options, and the settings that hold for every target.

option(AUTO_DETECT_DEVICES "Turn on the back end of a GPU that is present" ON)

set(nvidia_detected OFF)
if(AUTO_DETECT_DEVICES AND NOT DEFINED WITH_NVIDIA)
  file(GLOB nvidia_devices /dev/nvidia[0-9]*)
  find_program(nvcc nvcc HINTS ENV CUDA_HOME /usr/local/cuda PATH_SUFFIXES bin
               NO_CACHE)
  if(nvidia_devices AND nvcc)
    set(nvidia_detected ON)
  elseif(nvidia_devices)
    message(WARNING "There is an NVIDIA GPU but no nvcc, so this build is for "
                    "the CPU only. Set CUDA_HOME to the CUDA toolkit.")
  endif()
endif()

option(WITH_CPU "Build the CPU back end" ON)
option(WITH_NVIDIA "Build the NVIDIA back end" ${nvidia_detected})
option(GENERATE_PYTHON_BINDINGS "Build the Python package" OFF)
option(AUTO_DETECT_BACKENDS "Turn on WITH_TORCH, if unset, where torch is found" OFF)
set(WITH_TORCH "" CACHE STRING "Build the ATen slots: ON, OFF, or empty to detect")
set(INFINI_OPS_OPS "" CACHE STRING "The operators to build: a list, or a JSON file")
set(INFINI_OPS_TORCH_OPS "" CACHE STRING "The operators that keep slot 8")
set(INFINI_OPS_LINKED_OPS "" CACHE STRING "The operators that keep linked providers")
option(INFINI_OPS_BUILD_TESTS "Build the C++ tests" OFF)

set(INFINI_OPS_PLATFORMS "")
if(WITH_CPU)
  list(APPEND INFINI_OPS_PLATFORMS cpu)
endif()
if(WITH_NVIDIA)
  list(APPEND INFINI_OPS_PLATFORMS nvidia)
endif()
if(NOT INFINI_OPS_PLATFORMS)
  message(FATAL_ERROR "No back end is on. Set WITH_CPU or WITH_NVIDIA.")
endif()
message(STATUS "Platforms: ${INFINI_OPS_PLATFORMS}")

# CPU instruction sets, narrowest first, as `cpu::Isa` counts them.
set(INFINI_OPS_ISAS baseline)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  list(APPEND INFINI_OPS_ISAS avx2 avx512)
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
