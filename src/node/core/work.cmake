# The parts of the core that deal with jobs: see work.h.
set(WORK_SOURCES
  work.c
  blobs.c donor.c fetches.c uploads.c
  coordinator.c placing.c recruit.c seats.c tasks.c)
set(WORK_USES pg_exec_device pg_ft pg_job_form pg_sched)
