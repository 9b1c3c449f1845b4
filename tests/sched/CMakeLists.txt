pg_test(heuristics SOURCES literal.c USES pg_sched)
pg_test(braun USES pg_sched)
pg_test(estimates USES pg_sched)
pg_test(vectors USES pg_sched)
