# Each test is a program that sees only what a user sees.
foreach(name IN ITEMS calls kernels tensor)
  add_executable(${name}_test ${name}_test.cc)
  target_link_libraries(${name}_test PRIVATE InfiniOps::infiniops)
  add_test(NAME ${name} COMMAND ${name}_test)
endforeach()

# But for this one, which sees the vector layer.
foreach(isa IN LISTS INFINI_OPS_ISAS)
  add_executable(simd_${isa}_test simd_test.cc)
  compile_for_isa(simd_${isa}_test ${isa})
  add_test(NAME simd_${isa} COMMAND simd_${isa}_test)
  set_tests_properties(simd_${isa} PROPERTIES SKIP_RETURN_CODE 77)
endforeach()
