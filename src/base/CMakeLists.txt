pg_library(base
  SOURCES agenda.c alloc.c buf.c error.c id.c index.c log.c ranges.c rng.c text.c
  USES PkgConfig::SODIUM)
