# The CPU back end. Vector code is compiled once for each instruction set.

target_sources(infiniops PRIVATE
  src/native/cpu/isa.cc src/native/cpu/parallel.cc src/native/cpu/scratch.cc)

find_package(OpenMP COMPONENTS CXX)
if(OpenMP_CXX_FOUND)
  target_link_libraries(infiniops PRIVATE OpenMP::OpenMP_CXX)
  target_sources(infiniops PRIVATE src/native/cpu/pool.cc src/native/cpu/quota.cc)
else()
  message(WARNING "OpenMP was not found, so CPU kernels will use one thread.")
endif()

set(flags_baseline "")
set(flags_avx2 -mavx2 -mfma -mf16c)
set(flags_avx512 ${flags_avx2} -mavx512f -mavx512bw -mavx512dq -mavx512vl)

function(compile_for_isa target isa)
  target_link_libraries(${target} PRIVATE infiniops_internal)
  target_compile_definitions(${target} PRIVATE INFINI_OPS_ISA=${isa})
  # This code is vectorized and unrolled by hand: -O3 only slows its build.
  target_compile_options(${target} PRIVATE
                         ${flags_${isa}} -ffp-contract=off $<$<CONFIG:Release>:-O2>)
  set_target_properties(${target} PROPERTIES INTERPROCEDURAL_OPTIMIZATION OFF)
endfunction()

# An inline function that several objects hold is taken from the first on the
# link line. With the narrowest first, no code calls a wider copy than itself.
if(INFINI_OPS_SELECTED_SIMD_SOURCES)
  foreach(isa IN LISTS INFINI_OPS_ISAS)
    add_library(infiniops_${isa} OBJECT ${INFINI_OPS_SELECTED_SIMD_SOURCES})
    compile_for_isa(infiniops_${isa} ${isa})
    target_precompile_headers(infiniops_${isa} PRIVATE
                              <infini/ops/operator.h> <core/fail.h> <native/cpu/simd/vec.h> <cmath>)
    set(objects "$<FILTER:$<TARGET_OBJECTS:infiniops_${isa}>,INCLUDE,\\.o$>")
    target_link_libraries(infiniops PRIVATE "$<BUILD_INTERFACE:${objects}>")
    add_dependencies(infiniops infiniops_${isa})
  endforeach()
endif()
