pg_library(net
  SOURCES
    address.c
    identity.c
  USES pg_base)
