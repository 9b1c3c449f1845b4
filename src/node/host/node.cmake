target_sources(pg_host PRIVATE
  commands.c control.c control_client.c daemon.c history.c host.c inquiries.c jobs.c json.c lone.c
  network.c presence.c request.c workers.c)
target_link_libraries(pg_host PUBLIC pg_core pg_exec pg_job PkgConfig::JANSSON)
