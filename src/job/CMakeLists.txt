# What peers exchange about a job. It does no I/O, so the node's core and the worker can use it.
pg_library(job_form
  SOURCES compare.c grid.c job.proto launch.c policy.c program.c signature.c task.c wire.c
  USES pg_base pg_table m)

pg_library(job
  SOURCES
    document.c expr.c flags.c include.c lines.c path.c rules.c spec.c spec_check.c xml.c
    bind_args.c bind_doubts.c bind_grid.c bind_outputs.c bind_range.c bind_wholes.c bound.c columns.c tables.c
    exhibits.c job.c kept.c merger.c output.c results.c splitter.c spool.c texts.c total.c
    formats.c reformat.c survey.c
  USES pg_job_form pg_table PkgConfig::XML Threads::Threads)
