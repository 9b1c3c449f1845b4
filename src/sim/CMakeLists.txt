pg_library(sim
  SOURCES
    crypto.c dial.c draw.c host.c link.c network.c questions.c sim.c
    device.c disk.c evidence.c job.c logs.c sabotage.c
    metrics.c population.c study.c trace.c workload.c
    scenario.c scenario_xml.c traits.c value.c
    etc_file.c etc_play.c etc_random.c etc_study.c
  USES pg_core pg_sched pg_table m)
target_link_libraries(pg_sim PRIVATE PkgConfig::XML)
