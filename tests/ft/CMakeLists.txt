pg_test(logs USES pg_ft)
pg_test(trust USES pg_ft)
pg_fuzzer(charter USES pg_ft)
