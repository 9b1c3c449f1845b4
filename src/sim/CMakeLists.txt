include(study.cmake)
include(work.cmake)

pg_library(sim
  SOURCES agenda.c crypto.c dial.c host.c link.c network.c questions.c sim.c
          ${WORK_SOURCES} ${STUDY_SOURCES}
  USES pg_core pg_sched pg_table m)
target_link_libraries(pg_sim PRIVATE PkgConfig::XML)
