pg_library(table
  SOURCES file.c type.c
  USES pg_base Threads::Threads)
