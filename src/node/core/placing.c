/* Giving a job's chunks and checks to its seats. */
#include "node/core/donor.h"
#include "node/core/run.h"
#include "sched/mct.h"

/* With PG_TASKS_PER_SEAT, these two bound the memory that a job takes, whatever its rows. */
enum { TASK_BYTES = 4 << 20, UNMERGED_MAX = 3 };

/* A seat is overdue after this long, and this many times what its task should take. */
#define OVERDUE_AFTER (2 * PG_SECOND)
enum { OVERDUE_FACTOR = 3 };

#define LEAST_GRACE (100 * PG_MS)
#define MOST_GRACE (2 * PG_SECOND)

static struct pg_layout layout_of(const struct pg_run *run, const struct pg_task *task)
{
    struct pg_layout layout;
    pg_task_layout(task, &run->plan->launch, &layout);
    return layout;
}

static uint64_t most_chunks_in_task(const struct pg_run *run)
{
    const struct pg_plan *plan = run->plan;
    const struct pg_span sample = {0, PG_MIN(plan->grid.chunks, PG_PIECES_MAX)};
    struct pg_task task = pg_grid_task(&plan->grid, &plan->launch, sample);
    const struct pg_layout layout = layout_of(run, &task);
    pg_task_free(&task);

    const uint64_t chunk_bytes = (layout.in_size + layout.out_size) / sample.count + 1;
    return plan->grid.fixed ? 1 : PG_MIN(PG_MAX(TASK_BYTES / chunk_bytes, 1), PG_PIECES_MAX);
}

void pg_placing_begin(struct pg_run *run)
{
    run->checks_to_pass = run->plan->checks.count;
    for (size_t i = 0; i < run->plan->checks.count; i++)
        PG_PUSH(run->checks_to_place, i);
    if (run->plan->grid.chunks) {
        PG_PUSH(run->backlog, (struct pg_span){0, run->plan->grid.chunks});
        run->task_chunks = most_chunks_in_task(run);
    }
}

static bool has_room(const struct pg_seat *seat)
{
    return seat->supplied && seat->tasks.count < PG_TASKS_PER_SEAT;
}

static void assign(struct pg_node *node, struct pg_seat *seat, struct pg_assignment assignment)
{
    const struct pg_layout layout = layout_of(seat->run, &assignment.task);
    assignment.number = ++node->numbered;
    assignment.in_size = layout.in_size;
    assignment.out_size = assignment.task.check ? 0 : layout.out_size;
    assignment.stage = layout.in_size ? PG_TASK_SPLITTING : PG_TASK_SPLIT;
    PG_PUSH(seat->tasks, assignment);
    if (layout.in_size)
        pg_act(node, (struct pg_action){.kind = PG_ACTION_SPLIT,
                                        .id = seat->run->report.id,
                                        .number = assignment.number,
                                        .task = pg_task_copy(&assignment.task)});
}

static bool place_check(struct pg_node *node, struct pg_run *run)
{
    struct pg_seat *least_busy = NULL;
    PG_EACH (seat, run->seats)
        if (has_room(*seat) && (!least_busy || (*seat)->tasks.count < least_busy->tasks.count))
            least_busy = *seat;
    if (!least_busy)
        return false;

    const size_t check = run->checks_to_place.items[0];
    PG_REMOVE(run->checks_to_place, 0);
    assign(node, least_busy,
           (struct pg_assignment){.task = pg_task_copy(&run->plan->checks.items[check]),
                                  .check = check});
    return true;
}

static bool is_overdue(struct pg_node *node, const struct pg_seat *seat)
{
    const struct pg_assignment *oldest = seat->tasks.items;
    if (seat->tasks.count == 0 || oldest->stage != PG_TASK_SENT)
        return false;
    const double seconds = seat->speed > 0 ? (double)pg_task_rows(&oldest->task) / seat->speed : 0;
    return pg_due(node, PG_MAX(oldest->sent_at, seat->last_result_at) + OVERDUE_AFTER +
                            (pg_time)(PG_MIN(OVERDUE_FACTOR * seconds, 1e6) * PG_SECOND));
}

static struct pg_mct_lane lane_of(const struct pg_seat *seat)
{
    struct pg_mct_lane lane = {seat->rating, seat->speed, seat->proven, 0, has_room(seat)};
    PG_EACH (assignment, seat->tasks)
        lane.queued_rows += assignment->task.check ? 0 : pg_task_rows(&assignment->task);
    return lane;
}

/* A short --remote job is how people try out their donors, so it should not be over before the
 * second has built it. A chunk is kept for each latecomer, for as long again as the first took. */
static uint64_t chunks_kept_back(struct pg_node *node, const struct pg_run *run)
{
    uint64_t late = 0;
    PG_EACH (seat, run->seats)
        late += run->remote && !(*seat)->supplied;
    const pg_time grace = PG_MAX(run->bound_at - run->report.started_at, LEAST_GRACE);
    return late && !pg_due(node, run->bound_at + PG_MIN(grace, MOST_GRACE)) ? late : 0;
}

static bool has_newcomer(const struct pg_run *run)
{
    PG_EACH (seat, run->seats)
        if ((*seat)->supplied && (*seat)->speed == 0 && lane_of(*seat).queued_rows == 0)
            return true;
    return false;
}

static bool choose_placement(struct pg_node *node, const struct pg_run *run,
                             struct pg_placement *placement)
{
    const struct pg_grid *grid = &run->plan->grid;
    struct pg_backlog backlog = {.chunk_rows = (double)grid->rows / (double)grid->chunks,
                                 .task_chunks =
                                     PG_MIN(run->task_chunks, run->backlog.items[0].count)};
    PG_EACH (span, run->backlog)
        backlog.chunks += span->count;
    const uint64_t kept = has_newcomer(run) ? 0 : chunks_kept_back(node, run);
    if (backlog.chunks <= kept)
        return false;
    backlog.chunks -= kept;

    struct pg_mct_lane *lanes = pg_alloc(run->seats.count, sizeof *lanes);
    for (size_t i = 0; i < run->seats.count; i++)
        if (!is_overdue(node, run->seats.items[i])) /* or no rows should wait for it */
            lanes[i] = lane_of(run->seats.items[i]);
    const bool placed = pg_mct_place(lanes, run->seats.count, &backlog, placement);
    free(lanes);
    return placed;
}

/* Rows wait while the merger is behind, so a slow disk slows the job and fills nothing. */
static bool place_rows(struct pg_node *node, struct pg_run *run)
{
    struct pg_placement placement;
    if (!run->backlog.count || run->unmerged.count >= UNMERGED_MAX ||
        !choose_placement(node, run, &placement))
        return false;

    struct pg_span *next = &run->backlog.items[0];
    const struct pg_span span = {next->first, placement.chunks};
    *next = (struct pg_span){next->first + span.count, next->count - span.count};
    if (next->count == 0)
        PG_REMOVE(run->backlog, 0);
    assign(node, run->seats.items[placement.lane],
           (struct pg_assignment){.task = pg_grid_task(&run->plan->grid, &run->plan->launch, span),
                                  .span = span});
    return true;
}

/* An overdue seat is alive, but its device may be stuck on somebody else's kernel. Its tasks are
 * copied and not taken back, because they may simply be slow ones. */
static void rescue(struct pg_node *node, struct pg_run *run, struct pg_seat *idle)
{
    PG_EACH (seat, run->seats) {
        if (!is_overdue(node, *seat))
            continue;
        PG_EACH (late, (*seat)->tasks) {
            if (late->twin || late->moot)
                continue;
            assign(node, idle,
                   (struct pg_assignment){.task = pg_task_copy(&late->task),
                                          .span = late->span,
                                          .check = late->check,
                                          .twin = late->number});
            late->twin = idle->tasks.items[0].number;
            return;
        }
    }
}

void pg_placing_advance(struct pg_node *node, struct pg_run *run)
{
    while (run->checks_to_place.count ? place_check(node, run) : place_rows(node, run))
        continue;
    if (run->unmerged.count >= UNMERGED_MAX && !run->checks_to_pass)
        return;
    PG_EACH (seat, run->seats)
        if ((*seat)->supplied && (*seat)->tasks.count == 0)
            rescue(node, run, *seat);
}
