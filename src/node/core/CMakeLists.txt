pg_library(core
  SOURCES
    action.c node.c
    card.c dialback.c join.c links.c member.c neighbours.c peers.c ping.c reach.c relay.c
    publisher.c searches.c survey.c
    blobs.c donor.c fetches.c uploads.c
    coordinator.c placing.c recruit.c seats.c tasks.c
  USES pg_base pg_dht pg_exec_device pg_job_form pg_net pg_sched)
