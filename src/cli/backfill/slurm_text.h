/* cli/backfill/slurm_text.h: what Slurm's commands print, in these formats. No I/O.
 * Each reader cuts up `text`, and passes over lines of another form, such as banners. */
#ifndef PG_CLI_BACKFILL_SLURM_TEXT_H
#define PG_CLI_BACKFILL_SLURM_TEXT_H

#include "cli/backfill/cluster.h"

#define PG_SLURM_NODES "%N|%P|%a|%T|%G"
void pg_slurm_read_nodes(char *text, struct pg_cluster *cluster);

#define PG_SLURM_OWN "%i|%T|%n"
void pg_slurm_read_own(char *text, struct pg_cluster *cluster);

/* Anyone may put anything in a job's name, so it comes last, cut to PG_BACKFILL_PREFIX's length. */
#define PG_SLURM_PENDING "%i|%P|%r|%17j"
void pg_slurm_read_pending(char *text, struct pg_cluster *cluster);

/* From `scontrol show config`. */
bool pg_slurm_hides_jobs(char *text);

#endif
