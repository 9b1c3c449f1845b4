/* What a host does for its node beside the network: its disk, its device and its jobs' data. */
#include "sim/job.h"

typedef void performer(struct pg_sim_host *host, struct pg_action *action);

static performer *const PERFORMERS[PG_ACTION_END + 1] = {
    [PG_ACTION_REMEMBER_PEER] = pg_sim_disk_perform, [PG_ACTION_FORGET_PEER] = pg_sim_disk_perform,
    [PG_ACTION_STORE_BLOB] = pg_sim_disk_perform,    [PG_ACTION_REMOVE_BLOB] = pg_sim_disk_perform,
    [PG_ACTION_PREPARE] = pg_sim_device_work,        [PG_ACTION_RUN] = pg_sim_device_work,
    [PG_ACTION_ABORT] = pg_sim_device_abort,         [PG_ACTION_BIND] = pg_sim_job_perform,
    [PG_ACTION_SPLIT] = pg_sim_job_perform,          [PG_ACTION_MERGE] = pg_sim_job_perform,
    [PG_ACTION_FINISH] = pg_sim_job_perform,         [PG_ACTION_END] = pg_sim_job_perform,
};

void pg_sim_work_perform(struct pg_sim_host *host, struct pg_action *action)
{
    if (PERFORMERS[action->kind])
        PERFORMERS[action->kind](host, action);
}
