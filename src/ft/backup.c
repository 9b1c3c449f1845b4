#include "ft/backup.h"

#include <math.h>

/* A task that is shorter than this is over before its loss could be noticed and made good. */
static const double LEAST_TASK = 0.5;

/* Most backups are never used, so a restart must cost several times what the sending does. */
static const double MARGIN = 10;

double pg_checkpoint_interval(double cost, double mean_up_time)
{
    return sqrt(2 * cost * mean_up_time);
}

bool pg_backup_pays(double task, double sending)
{
    return task >= LEAST_TASK && task >= MARGIN * sending;
}
