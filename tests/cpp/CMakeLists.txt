# Each test is a program that sees only what a user sees.
foreach(name IN ITEMS calls compat kernels scalars tensor)
  add_executable(${name}_test ${name}_test.cc)
  target_link_libraries(${name}_test PRIVATE InfiniOps::infiniops)
  add_test(NAME ${name} COMMAND ${name}_test)
endforeach()
target_include_directories(compat_test PRIVATE stand_ins)

if(EXISTS "${PROJECT_BINARY_DIR}/generated/include/infini/ops/operators/pack_gguf.h")
  add_executable(quantized_test quantized_test.cc)
  target_link_libraries(quantized_test PRIVATE InfiniOps::infiniops)
  add_test(NAME quantized COMMAND quantized_test)
endif()

# But for this one, which sees the vector layer.
foreach(isa IN LISTS INFINI_OPS_ISAS)
  add_executable(simd_${isa}_test simd_test.cc)
  compile_for_isa(simd_${isa}_test ${isa})
  add_test(NAME simd_${isa} COMMAND simd_${isa}_test)
  set_tests_properties(simd_${isa} PROPERTIES SKIP_RETURN_CODE 77)
endforeach()

add_executable(float64_test float64_test.cc)
target_link_libraries(float64_test PRIVATE infiniops_internal)
add_test(NAME float64 COMMAND float64_test)

find_package(Threads REQUIRED)
add_executable(threads_test threads_test.cc
               ../../src/native/cpu/pool.cc ../../src/native/cpu/quota.cc)
target_link_libraries(threads_test PRIVATE infiniops_internal Threads::Threads)
add_test(NAME threads COMMAND threads_test)
set_tests_properties(threads PROPERTIES TIMEOUT 120)

if(TARGET infiniops_avx512)
  set(baseline "$<TARGET_OBJECTS:infiniops>;$<TARGET_OBJECTS:infiniops_rules>")
  add_test(NAME narrowest_copies
           COMMAND "${Python_EXECUTABLE}" "${CMAKE_CURRENT_SOURCE_DIR}/narrowest_copies.py"
                   $<TARGET_FILE:infiniops> "${baseline};$<TARGET_OBJECTS:infiniops_baseline>"
                   "$<TARGET_OBJECTS:infiniops_avx2>")
endif()

# It sees how a GPU kernel's grid is planned.
add_executable(teams_test teams_test.cc)
target_link_libraries(teams_test PRIVATE infiniops_internal)
add_test(NAME teams COMMAND teams_test)

# These link the library's own objects, the first on GPUs that only record launches.
if(TARGET infiniops_sm90a)
  add_executable(fast_paths_test dry_gpu.cc fast_paths/main.cc fast_paths/attention.cc
                 fast_paths/early_loads.cc fast_paths/experts.cc fast_paths/packed.cc
                 fast_paths/products.cc fast_paths/recurrent.cc fast_paths/scaled.cc)
  target_link_options(fast_paths_test PRIVATE LINKER:--allow-multiple-definition)
  add_executable(residency_test residency_test.cu)
  infini_ops_compile_cuda(residency_test)
  foreach(test IN ITEMS fast_paths_test residency_test)
    target_link_libraries(${test} PRIVATE
      "$<FILTER:$<TARGET_OBJECTS:infiniops>;$<TARGET_OBJECTS:infiniops_sm90a>,INCLUDE,\\.o$>"
      "$<GENEX_EVAL:$<TARGET_PROPERTY:infiniops,LINK_LIBRARIES>>" infiniops_internal CUDA::toolkit)
    add_dependencies(${test} infiniops)
  endforeach()
  add_test(NAME residency COMMAND residency_test)
  set_tests_properties(residency PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 60)
  add_test(NAME fast_paths COMMAND fast_paths_test)
  add_test(NAME kernel_trace COMMAND fast_paths_test)
  set_tests_properties(kernel_trace PROPERTIES
    ENVIRONMENT INFINI_OPS_TRACE_KERNELS=1
    PASS_REGULAR_EXPRESSION "KERNELS] product, thin.*8-bit product, Hopper.*attention, Hopper prefill")
endif()
