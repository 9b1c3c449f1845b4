pg_library(sim
  SOURCES
    agenda.c crypto.c device.c dial.c disk.c draw.c host.c job.c link.c network.c questions.c sim.c
    scenario.c scenario_xml.c study.c
    etc_file.c etc_play.c etc_random.c etc_study.c
  USES pg_core pg_sched pg_table m)
target_link_libraries(pg_sim PRIVATE PkgConfig::XML)
