pg_library(host
  SOURCES
    beacon.c blob_store.c cache.c circuits.c commands.c control.c control_client.c daemon.c
    history.c home.c home_file.c host.c hours.c inquiries.c interfaces.c jobs.c json.c link.c link_dial.c
    lone.c network.c observations.c payload.c presence.c relay.c request.c store.c store_figures.c
    store_schema.c strand.c transport.c workers.c
  USES pg_core pg_exec pg_job pg_net pg_table PkgConfig::JANSSON PkgConfig::SQLITE PkgConfig::UV
       Threads::Threads)
