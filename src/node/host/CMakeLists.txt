pg_library(host
  SOURCES payload.c
  USES pg_net pg_table PkgConfig::SQLITE PkgConfig::UV Threads::Threads)

include(node.cmake OPTIONAL)
