set(WORK_SOURCES device.c disk.c job.c work.c)
