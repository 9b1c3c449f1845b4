pg_library(dht
  SOURCES contact.c distance.c lookup.c record.c shelf.c table.c
  USES pg_base pg_net)
