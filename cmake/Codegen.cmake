# Runs the generator, whose manifest says which sources this build compiles.

set(python_components Interpreter)
if(GENERATE_PYTHON_BINDINGS)
  list(APPEND python_components Development.Module)
endif()
find_package(Python 3.10 REQUIRED COMPONENTS ${python_components})

execute_process(COMMAND "${Python_EXECUTABLE}" -c "import yaml"
                RESULT_VARIABLE yaml_is_missing ERROR_QUIET)
if(yaml_is_missing)
  message(FATAL_ERROR "The build needs PyYAML. Run: "
                      "${Python_EXECUTABLE} -m pip install pyyaml")
endif()

set(torch off)
if(WITH_TORCH)
  set(torch on)
elseif(WITH_TORCH STREQUAL "" AND AUTO_DETECT_BACKENDS)
  set(torch auto)
endif()

set(linked "")
if(WITH_LINKED)
  set(linked --linked --provider-dirs ${INFINI_OPS_PROVIDER_DIRS} --library-files)
  get_cmake_property(variables CACHE_VARIABLES)
  foreach(variable IN LISTS variables)
    if(variable MATCHES "^INFINI_OPS_LIBRARY_(.+)")
      list(APPEND linked "${CMAKE_MATCH_1}=${${variable}}")
    endif()
  endforeach()
endif()

set(smoke "")
if(INFINI_OPS_SMOKE_BUILD)
  set(smoke --smoke)
endif()

set(INFINI_OPS_GENERATED "${PROJECT_BINARY_DIR}/generated")
execute_process(
  COMMAND "${Python_EXECUTABLE}" -B -X utf8 -m codegen
          --root "${PROJECT_SOURCE_DIR}" --output "${INFINI_OPS_GENERATED}"
          --platforms ${INFINI_OPS_PLATFORMS} --isas ${INFINI_OPS_ISAS}
          --torch ${torch} ${smoke} "--ops=${INFINI_OPS_OPS}"
          "--torch-ops=${INFINI_OPS_TORCH_OPS}"
          "--linked-ops=${INFINI_OPS_LINKED_OPS}" ${linked}
  WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}/tools"
  RESULT_VARIABLE codegen_failed
  ERROR_VARIABLE codegen_error
  ERROR_STRIP_TRAILING_WHITESPACE)
if(codegen_failed)
  return()
endif()
include("${INFINI_OPS_GENERATED}/manifest.cmake")

file(GLOB_RECURSE codegen_inputs CONFIGURE_DEPENDS
     compat/*.yaml schema/*.yaml src/*.yaml tools/codegen/*.py)
file(GLOB default_selection CONFIGURE_DEPENDS ops.json)  # In case one appears.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS
             ${codegen_inputs} "${INFINI_OPS_CONFIGURE_INPUTS}")
