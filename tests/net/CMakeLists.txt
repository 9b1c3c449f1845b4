pg_test(address USES pg_net)
pg_test(channel USES pg_net)
pg_test(frames USES pg_net)
pg_test(identity USES pg_net)
pg_test(invitation USES pg_net)
pg_test(noise USES pg_net PkgConfig::JANSSON)

pg_fuzzer(frames USES pg_net)
pg_fuzzer(invitation USES pg_net)
