/* Convictions in a job's log, and how they pass between a chief and its deputies. */
#include "node/core/custody/dossier.h"

enum { CONVICTIONS_MAX = 1024 }; /* that are sent, or taken from a chief */

struct pg_packed_convictions pg_convictions_pack(const struct pg_dossier *dossier)
{
    const size_t count = PG_MIN(dossier->ledger.convictions.count, CONVICTIONS_MAX);
    const struct pg_packed_convictions packed = {pg_alloc(count, sizeof *packed.fields), count};
    for (size_t i = 0; i < count; i++) {
        struct pg_buf encoded = {0};
        pg_entry_encode(&dossier->ledger.convictions.items[i], &encoded);
        packed.fields[i] = pg_field_of(encoded.data, encoded.size);
    }
    return packed;
}

void pg_convictions_free(struct pg_packed_convictions packed)
{
    for (size_t i = 0; i < packed.count; i++)
        free(packed.fields[i].data);
    free(packed.fields);
}

/* What each end has is told afresh, so that the rows which are void are sent again. */
static void appoint_mirrors_again(struct pg_node *node, struct pg_dossier *dossier,
                                  const struct pg_entry *conviction)
{
    for (size_t i = dossier->ties.count; i-- > 0;) {
        struct pg_tie *tie = dossier->ties.items[i];
        const struct pg_id id = tie->peer->contact.id;
        if (tie->office != PG_CHIEF && conviction->charge == PG_CHARGE_TAMPERING &&
            pg_id_equal(&id, &conviction->author.peer)) {
            pg_tie_cut(node, tie, PG_MSG_PARTING__DISMISSED, NULL);
        } else if (tie->office == PG_MIRROR) {
            pg_tie_end(node, tie);
            PG_PUSH(dossier->nominees, (struct pg_nominee){id, .office = PG_MIRROR});
        }
    }
}

void pg_dossier_convict(struct pg_node *node, struct pg_dossier *dossier,
                        const struct pg_entry *conviction)
{
    if (!dossier->charter || !pg_ledger_lacks_conviction(&dossier->ledger, conviction))
        return;
    struct pg_ranges void_rows = {0};
    pg_ranges_add_all(&void_rows, &dossier->ledger.results);
    pg_log_append(node, dossier, conviction, NULL, 0);
    pg_ledger_convict(&dossier->ledger, conviction); /* even if the log is full */
    pg_ranges_remove_all(&void_rows, &dossier->ledger.results);
    if (dossier->chief)
        pg_ranges_remove_all(&dossier->chief->theirs, &void_rows);
    if (dossier->run && !pg_dossier_is_own(dossier))
        PG_EACH (rows, void_rows)
            pg_run_redo(node, dossier->run, *rows);
    free(void_rows.items);
    appoint_mirrors_again(node, dossier, conviction);
}

void pg_convictions_apply(struct pg_node *node, const struct pg_dossier *dossier)
{
    PG_EACH (conviction, dossier->ledger.convictions)
        pg_run_convict(node, dossier->run, conviction);
}

static void hear(struct pg_node *node, struct pg_dossier *dossier, bool from_chief,
                 const struct pg_entry *conviction)
{
    if (!from_chief && dossier->run)
        pg_run_suspect(node, dossier->run, conviction);
    else if (from_chief && dossier->run)
        pg_run_convict(node, dossier->run, conviction);
    else if (from_chief)
        pg_dossier_convict(node, dossier, conviction);
}

void pg_convictions_hear(struct pg_node *node, struct pg_dossier *dossier, bool from_chief,
                         struct pg_packed_convictions packed)
{
    for (size_t i = 0; i < PG_MIN(packed.count, CONVICTIONS_MAX); i++) {
        struct pg_entry entry = {0};
        if (pg_entry_decode(pg_field_bytes(packed.fields[i]), &entry) &&
            entry.kind == PG_ENTRY_CONVICTION &&
            dossier->ledger.convictions.count < (size_t)2 * CONVICTIONS_MAX)
            hear(node, dossier, from_chief, &entry);
        pg_buf_free(&entry.body);
    }
}
