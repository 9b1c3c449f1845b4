foreach(name etc metrics models scenario study)
  pg_test(${name} USES pg_sim)
endforeach()
foreach(name faults homes jobs links overlay scheduling trace)
  pg_test(${name} SOURCES swarm.c USES pg_sim)
endforeach()

pg_fuzzer(etc USES pg_sim)

if(PEERGRID_TESTS)
  target_compile_definitions(test_sim_study PRIVATE
    PG_SCENARIO_DIR="${PROJECT_SOURCE_DIR}/samples/sim")
endif()
