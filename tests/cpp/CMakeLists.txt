# Each test is a program that sees only what a user sees.
foreach(name IN ITEMS calls tensor)
  add_executable(${name}_test ${name}_test.cc)
  target_link_libraries(${name}_test PRIVATE InfiniOps::infiniops)
  add_test(NAME ${name} COMMAND ${name}_test)
endforeach()
