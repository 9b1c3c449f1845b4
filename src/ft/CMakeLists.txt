pg_library(ft
  SOURCES charter.c entry.c ft.proto ledger.c warrant.c
  USES pg_base pg_dht pg_job_form pg_net pg_sched)
