pg_test(mct USES pg_sched)
