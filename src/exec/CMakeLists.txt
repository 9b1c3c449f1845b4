# Apart from the rest, because the node's core links it and does no I/O.
pg_library(exec_device SOURCES device.c USES pg_base)
