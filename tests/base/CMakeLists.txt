pg_test(base USES pg_base)
