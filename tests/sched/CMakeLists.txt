pg_test(mct USES pg_sched)
pg_test(heuristics SOURCES literal.c USES pg_sched)
pg_test(braun USES pg_sched)
