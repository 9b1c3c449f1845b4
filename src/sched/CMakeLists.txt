pg_library(sched
  SOURCES mct.c speed.c
  USES pg_base)
