/* Running a task in stints. Each one's rows go back as it ends, as a checkpoint. */
#include "node/core/donor/place.h"

/* From one stint to the next: cheap rows may come before dear ones. */
enum { GROWTH_MAX = 16 };

void pg_stint_begin(struct pg_node *node, struct pg_place *place, struct pg_action *run)
{
    struct pg_chore *chore = &place->chores.items[0];
    run->launch = pg_resize(NULL, 1, sizeof *run->launch);
    pg_place_launch(place, run->launch);
    chore->stint_end = chore->stint_rows ? pg_task_next_cut(&chore->task, run->launch, chore->next,
                                                            chore->stint_rows)
                                         : pg_task_range(&chore->task).end;
    run->kind = PG_ACTION_RUN;
    run->task = pg_task_copy(&chore->task);
    run->rows = (struct pg_range){chore->next, chore->stint_end};
    run->number = chore->stints++;
    run->payload = chore->input;
    if (chore->was_backup && run->number == 0)
        pg_act_log(node, "computing a backup for job %s of %s", pg_id_short(&place->job).text,
                   place->submitter->contact.name);
}

void pg_stint_end(struct pg_node *node, struct pg_place *place, const struct pg_event *ran)
{
    struct pg_chore *chore = &place->chores.items[0];
    const pg_time took = node->now - node->donor->stations[place->device].since;
    const uint64_t rows = chore->stint_end - chore->next;
    PgMsgResult result = PG_MSG_RESULT__INIT;
    result.seat = place->number;
    result.number = chore->number;
    result.end = chore->stint_end;
    result.microseconds = (uint64_t)took;
    result.printed = (char *)ran->text;
    pg_send_with(node, place->submitter, PG_MESSAGE(RESULT, result, &result), ran->payload,
                 ran->size);
    place->results++;
    if (place->submitter != &node->self && !chore->task.check)
        node->donor->rows_given += rows;

    const double scale = (double)chore->stint_time / (double)PG_MAX(took, 1);
    const double fitting = (double)rows * PG_MIN(scale, GROWTH_MAX);
    chore->stint_rows = (uint64_t)PG_MIN(PG_MAX(fitting, 1), (double)PG_ROWS_MAX);
    chore->next = chore->stint_end;
    if (chore->next == pg_task_range(&chore->task).end)
        pg_place_drop_chore(node, place, 0);
}
