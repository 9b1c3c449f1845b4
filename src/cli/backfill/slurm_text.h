/* cli/backfill/slurm_text.h: what Slurm's commands print, in these formats. No I/O.
 * Each reader cuts up `text`, and passes over lines of another form, such as banners. */
#ifndef PG_CLI_BACKFILL_SLURM_TEXT_H
#define PG_CLI_BACKFILL_SLURM_TEXT_H

#include <stdint.h>

#include "cli/backfill/cluster.h"

#define PG_SLURM_NODES "--format=%N|%P|%a|%T|%G"
void pg_slurm_read_nodes(char *text, struct pg_cluster *cluster);

#define PG_SLURM_OWN "--format=%i|%T|%n"
void pg_slurm_read_own(char *text, struct pg_cluster *cluster);

/* Anyone may put anything in a job's name, so it comes last, cut to PG_BACKFILL_PREFIX's length.
 * Times, and `now`, are seconds since 1970. */
#define PG_SLURM_PENDING "--Format=JobID:|,Partition:|,Reason:|,Dependency:|,EligibleTime:|,Name:17"
void pg_slurm_read_pending(char *text, uint64_t now, struct pg_cluster *cluster);

/* From `scontrol show config`. */
bool pg_slurm_hides_jobs(char *text);

#endif
