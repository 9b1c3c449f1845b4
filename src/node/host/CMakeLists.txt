pg_library(host
  SOURCES
    blob_store.c home.c home_file.c interfaces.c link.c payload.c store.c store_schema.c
    transport.c
  USES pg_net pg_table PkgConfig::SQLITE PkgConfig::UV Threads::Threads)

include(node.cmake OPTIONAL)
