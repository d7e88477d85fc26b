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

set(INFINI_OPS_GENERATED "${PROJECT_BINARY_DIR}/generated")
execute_process(
  COMMAND "${Python_EXECUTABLE}" -B -m codegen
          --root "${PROJECT_SOURCE_DIR}" --output "${INFINI_OPS_GENERATED}"
          --platforms ${INFINI_OPS_PLATFORMS} --isas ${INFINI_OPS_ISAS}
  WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}/tools"
  RESULT_VARIABLE codegen_failed
  ERROR_VARIABLE codegen_error
  ERROR_STRIP_TRAILING_WHITESPACE)
if(codegen_failed)
  # The leading space keeps CMake from wrapping the message.
  message(FATAL_ERROR " ${codegen_error}")
endif()
include("${INFINI_OPS_GENERATED}/manifest.cmake")

file(GLOB_RECURSE codegen_inputs CONFIGURE_DEPENDS
     schema/*.yaml src/*.yaml tools/codegen/*.py)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${codegen_inputs})
