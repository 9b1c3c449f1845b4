#include "node/core/report.h"

static int compare(const struct pg_share *share, const struct pg_author *author)
{
    const int order = pg_id_compare(&share->peer, &author->peer);
    return order ? order : (int)share->device_index - (int)author->device_index;
}

struct pg_share *pg_report_share(struct pg_report *report, const struct pg_author *author)
{
    size_t low = 0, high = report->by_peer.count;
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        struct pg_share *share = &report->shares.items[report->by_peer.items[middle]];
        const int order = compare(share, author);
        if (order == 0)
            return share;
        if (order < 0)
            low = middle + 1;
        else
            high = middle;
    }
    const size_t added = report->shares.count;
    struct pg_share share = {
        .peer = author->peer, .device_index = author->device_index, .credibility = -1};
    memcpy(share.name, author->name, sizeof share.name);
    memcpy(share.device, author->device, sizeof share.device);
    PG_PUSH(report->shares, share);
    PG_PUSH(report->by_peer, added);
    size_t *place = &report->by_peer.items[low];
    memmove(place + 1, place, (added - low) * sizeof *place);
    *place = added;
    return &report->shares.items[added];
}

void pg_report_credit(struct pg_report *report, const struct pg_author *author, uint64_t rows,
                      bool ends_task)
{
    struct pg_share *share = pg_report_share(report, author);
    share->rows += rows;
    share->tasks += ends_task;
    report->rows_done += rows;
    report->tasks += ends_task;
    report->checkpoints += !ends_task;
}

/* A result whose rows were not all new may be taken back in several parts. */
void pg_report_debit(struct pg_report *report, struct pg_share *share, uint64_t rows,
                     bool ends_task)
{
    share->rows -= PG_MIN(rows, share->rows);
    share->tasks -= ends_task && share->tasks;
    report->rows_done -= PG_MIN(rows, report->rows_done);
    report->tasks -= ends_task && report->tasks;
    report->checkpoints -= !ends_task && report->checkpoints;
}

void pg_report_convict(struct pg_report *report, const struct pg_id *peer,
                       const struct pg_entry *conviction)
{
    struct pg_verdict *verdict = &report->verdict;
    for (size_t i = verdict->convicts.count; i-- > 0;)
        if (pg_id_equal(&verdict->convicts.items[i].id, peer))
            PG_REMOVE(verdict->convicts, i);
    if (!conviction)
        return;
    struct pg_convict convict = {.id = *peer, .charge = conviction->charge};
    memcpy(convict.name, conviction->author.name, sizeof convict.name);
    PG_PUSH(verdict->convicts, convict);
}

void pg_report_set_state(struct pg_report *report, enum pg_job_state state, const char *reason)
{
    free(report->reason);
    report->reason = pg_strdup(reason);
    report->state = state;
}

void pg_report_clear(struct pg_report *report)
{
    free(report->reason);
    free(report->shares.items);
    free(report->by_peer.items);
    free(report->verdict.convicts.items);
}
