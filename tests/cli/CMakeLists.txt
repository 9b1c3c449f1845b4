# The commands themselves are tested through the real program, in ../e2e.
pg_test(backfill USES pg_cli)
