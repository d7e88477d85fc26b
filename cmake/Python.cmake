# The extension module `infini.ops._core`.

execute_process(COMMAND "${Python_EXECUTABLE}" -m nanobind --cmake_dir
                OUTPUT_VARIABLE nanobind_dir OUTPUT_STRIP_TRAILING_WHITESPACE
                ERROR_QUIET)
if(NOT nanobind_dir)
  message(FATAL_ERROR "GENERATE_PYTHON_BINDINGS needs nanobind. Run: "
                      "${Python_EXECUTABLE} -m pip install nanobind")
endif()
set(nanobind_DIR "${nanobind_dir}")
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(_core NOMINSIZE NB_SUPPRESS_WARNINGS
  python/bindings/arguments.cc
  python/bindings/call.cc
  python/bindings/descriptions.cc
  python/bindings/function.cc
  python/bindings/interpreter.cc
  python/bindings/mismatch.cc
  python/bindings/module.cc
  python/bindings/overloads.cc
  python/bindings/scratch.cc
  python/bindings/tensors.cc
  python/bindings/text.cc
  python/bindings/torch_traits.cc
  python/bindings/workspace.cc
  "${INFINI_OPS_GENERATED}/python/bindings.cc")
target_include_directories(_core PRIVATE python)
target_link_libraries(_core PRIVATE infiniops)
set_target_properties(_core PROPERTIES INSTALL_RPATH "$ORIGIN/lib")

# Operators' calls bypass nanobind's own code, which is much of a small build.
set_target_properties(nanobind-static PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_compile_options(nanobind-static PRIVATE -O1)
