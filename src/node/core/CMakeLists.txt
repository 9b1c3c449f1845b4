pg_library(core
  SOURCES action.c blobs.c coordinator.c donor.c links.c member.c node.c peers.c seats.c tasks.c
  USES pg_base pg_exec_device pg_job_form pg_net pg_sched)
