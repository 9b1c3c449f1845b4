/* cli/backfill/folder.h: `backfill/` in the home, which the compute nodes must see too. It holds
 * the invitation, and each node's last log. Which jobs exist is known only to the batch system,
 * so nothing here can be out of step with it after a crash. All of these block. */
#ifndef PG_CLI_BACKFILL_FOLDER_H
#define PG_CLI_BACKFILL_FOLDER_H

#include "base/error.h"
#include "net/invitation.h"

/* Eight digits that tell this home's jobs and nodes from another's. Creates nothing. */
struct pg_backfill_tag {
    char text[9];
};

struct pg_backfill_tag pg_backfill_tag(const char *home);

/* Create the folder, and become the home's one back-fill until the descriptor is closed.
 * -1 on failure. */
int pg_backfill_lock(const char *home, struct pg_error *error);

/* Each path is for the caller to free. */
char *pg_backfill_invitation_path(const char *home);
char *pg_backfill_log_path(const char *home, const char *node);

/* Only the user can read it. NULL removes it. */
bool pg_backfill_keep_invitation(const char *home, const struct pg_invitation *invitation,
                                 struct pg_error *error);

/* A job is about to be submitted for the node; it was refused; or it was withdrawn, and so cannot
 * have failed. */
void pg_backfill_note_start(const char *home, const char *node);
void pg_backfill_note_refusal(const char *home, const char *node);
void pg_backfill_forget_start(const char *home, const char *node);

/* For a node that has no job now: whether the last one was refused, or ended before it had joined
 * the swarm, within the last five minutes. The latter is logged once, with its cause. */
bool pg_backfill_rests(const char *home, const char *node);

#endif
