# What peers exchange about a job. It does no I/O, so the node's core and the worker can use it.
pg_library(job_form
  SOURCES grid.c job.proto launch.c program.c signature.c task.c wire.c
  USES pg_base pg_table)
