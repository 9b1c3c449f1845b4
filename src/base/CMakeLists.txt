pg_library(base
  SOURCES alloc.c buf.c error.c id.c log.c ranges.c rng.c text.c
  USES PkgConfig::SODIUM)
