pg_library(host
  SOURCES
    beacon.c blob_store.c cache.c circuits.c home.c home_file.c interfaces.c link.c link_dial.c
    payload.c relay.c store.c store_schema.c transport.c
  USES pg_net pg_table PkgConfig::SQLITE PkgConfig::UV Threads::Threads)

include(node.cmake OPTIONAL)
