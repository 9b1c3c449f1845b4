pg_library(ft
  SOURCES backup.c
  USES pg_base pg_dht pg_job_form pg_sched m)

include(trust.cmake OPTIONAL)
