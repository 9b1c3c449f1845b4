/* ft/backup.h: when it pays to guard a task against the loss of its peer. No I/O.
 * Times are in seconds. */
#ifndef PG_FT_BACKUP_H
#define PG_FT_BACKUP_H

#include <stdbool.h>

/* Young's rule: the time between checkpoints that loses least, to their cost and to failures. */
double pg_checkpoint_interval(double cost, double mean_up_time);

/* Whether to send a second peer the input of a task that takes `task` to compute. */
bool pg_backup_pays(double task, double sending);

#endif
