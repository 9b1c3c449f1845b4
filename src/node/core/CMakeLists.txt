include(work.cmake)

pg_library(core
  SOURCES
    action.c node.c
    card.c dialback.c join.c links.c member.c neighbours.c peers.c ping.c reach.c relay.c
    publisher.c searches.c survey.c
    ${WORK_SOURCES}
  USES pg_base pg_dht pg_net ${WORK_USES})
