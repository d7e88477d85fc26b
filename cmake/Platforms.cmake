# Chooses the build's accelerator, if any, and finds its SDK.

# Where detection looks for /dev and /sys. The tests move it.
set(machine "${INFINI_OPS_MACHINE_ROOT}")
set(accelerators "")

# So that the next configuration searches again. NO_CACHE needs CMake 3.21.
macro(infini_ops_uncache variable)
  set(${variable} "${${variable}}")
  unset(${variable} CACHE)
endmacro()

# An SDK is the folder that HOLDS a path, at one of the VARIABLES or the DEFAULT.
# The platform is present where one of the DEVICES or its PCI_VENDOR is, or, with
# PRESENT_IF_SET, where one of the variables is set.
function(declare_accelerator Name)
  string(TOLOWER ${Name} name)
  cmake_parse_arguments(${name} PRESENT_IF_SET "SDK;DEFAULT;HOLDS;PCI_VENDOR"
                        "VARIABLES;DEVICES" ${ARGN})
  foreach(key IN ITEMS PRESENT_IF_SET SDK DEFAULT HOLDS PCI_VENDOR VARIABLES DEVICES)
    set(${name}_${key} "${${name}_${key}}" PARENT_SCOPE)
  endforeach()
  string(TOUPPER WITH_${Name} option)
  set(${name}_option ${option} PARENT_SCOPE)
  set(${name}_enumerator k${Name} PARENT_SCOPE)
  set(accelerators ${accelerators} ${name} PARENT_SCOPE)
endfunction()

declare_accelerator(Metax SDK "the MACA SDK" HOLDS include/mcr
  VARIABLES MACA_PATH DEFAULT /opt/maca DEVICES /dev/mxcd PCI_VENDOR 0x9999)
declare_accelerator(Iluvatar SDK "the CoreX SDK" HOLDS bin/clang++
  VARIABLES COREX_HOME DEFAULT /usr/local/corex DEVICES /dev/iluvatar*)
declare_accelerator(Hygon SDK "the DTK" HOLDS cuda
  VARIABLES DTK_ROOT DEFAULT /opt/dtk DEVICES /dev/mkfd)
declare_accelerator(Ascend SDK "the CANN toolkit" HOLDS include/acl/acl.h
  VARIABLES ASCEND_HOME_PATH DEFAULT /usr/local/Ascend/ascend-toolkit/latest
  DEVICES /dev/davinci0)
declare_accelerator(Moore SDK "the MUSA SDK" HOLDS include/musa_runtime.h PRESENT_IF_SET
  VARIABLES MUSA_ROOT MUSA_HOME MUSA_PATH DEFAULT /usr/local/musa DEVICES /dev/mtgpu*)
declare_accelerator(Cambricon SDK "the Neuware SDK" HOLDS include/cnrt.h PRESENT_IF_SET
  VARIABLES NEUWARE_HOME DEFAULT /usr/local/neuware DEVICES /dev/cambricon_dev*)
# Detected last: other vendors' machines may also show its device and an nvcc.
declare_accelerator(Nvidia SDK "the CUDA toolkit" HOLDS bin/nvcc
  VARIABLES CUDA_HOME DEFAULT /usr/local/cuda DEVICES /dev/nvidia[0-9]*)

# Sets `given` to the folder that the user has named, in CMake or the environment.
function(find_given_sdk name)
  set(given "" PARENT_SCOPE)
  foreach(variable IN LISTS ${name}_VARIABLES)
    foreach(folder IN ITEMS "${${variable}}" "$ENV{${variable}}")
      if(folder)
        set(given "${folder}" PARENT_SCOPE)
        return()
      endif()
    endforeach()
  endforeach()
endfunction()

# Sets `sdk` to its folder, or else `sdk_fault` to what is wrong.
function(find_sdk name)
  find_given_sdk(${name})
  set(folder "${given}")
  if(NOT folder)
    set(folder "${machine}${${name}_DEFAULT}")
  endif()
  if(name STREQUAL "nvidia")
    find_program(nvcc nvcc HINTS "${folder}/bin")  # Or on the PATH.
    infini_ops_uncache(nvcc)
    if(CMAKE_CUDA_COMPILER OR DEFINED ENV{CUDACXX})
      set(nvcc ON)
    endif()
  endif()
  list(GET ${name}_VARIABLES 0 variable)
  set(sdk "${folder}" PARENT_SCOPE)
  set(sdk_fault "" PARENT_SCOPE)
  if(NOT nvcc AND NOT EXISTS "${folder}/${${name}_HOLDS}")
    set(sdk_fault "${folder} has no ${${name}_HOLDS}. Set ${variable} to ${${name}_SDK}."
        PARENT_SCOPE)
  endif()
endfunction()

function(find_device name)
  list(TRANSFORM ${name}_DEVICES PREPEND "${machine}" OUTPUT_VARIABLE patterns)
  file(GLOB found ${patterns})
  if(${name}_PCI_VENDOR)
    file(GLOB files "${machine}/sys/bus/pci/devices/*/vendor")
    foreach(file IN LISTS files)
      file(STRINGS "${file}" matches REGEX "^${${name}_PCI_VENDOR}$")
      list(APPEND found ${matches})
    endforeach()
  endif()
  find_given_sdk(${name})
  if(found OR (given AND ${name}_PRESENT_IF_SET))
    set(is_present ON PARENT_SCOPE)
  else()
    set(is_present OFF PARENT_SCOPE)
  endif()
endfunction()

set(INFINI_OPS_ACCELERATOR "")
foreach(name IN LISTS accelerators)
  if(NOT ${${name}_option})
    continue()
  elseif(INFINI_OPS_ACCELERATOR)
    message(FATAL_ERROR " ${${name}_option} and ${${INFINI_OPS_ACCELERATOR}_option} "
                        "cannot both be on: a build has one accelerator.")
  endif()
  set(INFINI_OPS_ACCELERATOR ${name})
endforeach()

foreach(name IN LISTS accelerators)
  set(is_detected OFF)
  if(AUTO_DETECT_DEVICES AND NOT INFINI_OPS_ACCELERATOR AND NOT DEFINED ${${name}_option})
    find_device(${name})
    find_sdk(${name})
    if(is_present AND sdk_fault)
      message(WARNING " ${${name}_option} stays off, though there is such a device: ${sdk_fault}")
    elseif(is_present)
      set(is_detected ON)
      set(INFINI_OPS_ACCELERATOR ${name})
    endif()
  endif()
  option(${${name}_option} "Build for this accelerator" ${is_detected})
endforeach()

if(INFINI_OPS_ACCELERATOR)
  find_sdk(${INFINI_OPS_ACCELERATOR})
  if(sdk_fault)
    message(FATAL_ERROR " ${${INFINI_OPS_ACCELERATOR}_option} is on, but ${sdk_fault}")
  endif()
  set(INFINI_OPS_SDK "${sdk}")
endif()

set(INFINI_OPS_PLATFORMS ${INFINI_OPS_ACCELERATOR})
if(WITH_CPU)
  list(PREPEND INFINI_OPS_PLATFORMS cpu)
endif()
if(NOT INFINI_OPS_PLATFORMS)
  message(FATAL_ERROR "No back end is on. Set WITH_CPU or WITH_NVIDIA.")
endif()
message(STATUS "Platforms: ${INFINI_OPS_PLATFORMS}")
