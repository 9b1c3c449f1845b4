foreach(name etc metrics models scenario study)
  pg_test(${name} USES pg_sim)
endforeach()
foreach(name deputies faults homes jobs links overlay scheduling trace trust)
  pg_test(${name} SOURCES swarm.c USES pg_sim)
endforeach()

# The campaign is shown to fail when these are broken.
target_link_options(test_sim_faults PRIVATE -Wl,--wrap=pg_run_put_back,--wrap=pg_run_take_result)

pg_fuzzer(etc USES pg_sim)

if(PEERGRID_TESTS)
  target_compile_definitions(test_sim_study PRIVATE
    PG_SCENARIO_DIR="${PROJECT_SOURCE_DIR}/samples/sim")
endif()
