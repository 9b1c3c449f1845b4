pg_library(host
  SOURCES
    beacon.c blob_checks.c blob_store.c cache.c circuits.c commands.c control.c control_client.c
    daemon.c donation.c files.c history.c home.c home_file.c host.c hours.c inquiries.c interfaces.c
    job_commands.c job_folder.c jobs.c json.c kept_jobs.c link.c link_dial.c log_file.c logs.c lone.c
    network.c observations.c own_devices.c payload.c presence.c relay.c request.c store.c
    digests.c evidence.c store_figures.c store_schema.c strand.c transport.c workers.c
  USES pg_core pg_exec pg_job pg_net pg_table PkgConfig::JANSSON PkgConfig::SQLITE PkgConfig::UV
       Threads::Threads)
