# The native parts of the benchmarks.

if(GENERATE_PYTHON_BINDINGS AND OpenMP_CXX_FOUND)
  foreach(isa IN LISTS INFINI_OPS_ISAS)
    add_library(cpu_probes_${isa} MODULE cpu_probes.cc)
    compile_for_isa(cpu_probes_${isa} ${isa})
    target_link_libraries(cpu_probes_${isa} PRIVATE OpenMP::OpenMP_CXX)
    install(TARGETS cpu_probes_${isa} LIBRARY DESTINATION infiniops/bench)
  endforeach()
endif()

add_executable(dispatch_benchmark EXCLUDE_FROM_ALL dispatch.cc)
target_link_libraries(dispatch_benchmark PRIVATE InfiniOps::infiniops)
