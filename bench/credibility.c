/* Prints the seconds that 18,000 passed checks take in a job of 10,000 tasks with two votes each,
 * until they are on the disk of the folder that is given. The job's epsilon is so small that no
 * task is ever settled, so each pass rescores every task that its peer has voted on. */
#include <sodium.h>
#include <stdio.h>
#include <time.h>

#include "ft/court/docket.h"
#include "node/host/store.h"

enum { PEERS = 100, TASKS = 10000, UPDATES = 18000 };

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static void carry_out(struct pg_court *court, struct pg_store *store)
{
    struct pg_ruling ruling;
    while (pg_court_next_ruling(court, &ruling)) {
        if (ruling.kind == PG_RULING_COMPARE)
            pg_court_compared(court, ruling.number, (struct pg_difference){0});
        else if (ruling.kind == PG_RULING_REMEMBER)
            pg_store_put_repute(store, pg_juror_repute(ruling.juror));
    }
}

static void vote_twice(struct pg_court *court, struct pg_store *store, struct pg_juror **jurors)
{
    for (uint64_t task = 0; task < TASKS; task++) {
        const struct pg_range rows = {task, task + 1};
        struct pg_testimony vote = {.author = jurors[task % PEERS],
                                    .exhibit = pg_court_reserve(court, rows)};
        pg_court_file(court, &vote, rows, true);
        vote = (struct pg_testimony){.author = jurors[(task + 1) % PEERS],
                                     .exhibit = pg_court_reserve(court, rows)};
        pg_case_add_vote(court, court->cases.items[task], &vote);
        carry_out(court, store);
    }
}

static void add_passes(void *sum, const struct pg_repute *repute)
{
    *(uint64_t *)sum += repute->passes;
}

/* Negative unless every task is still open, and every pass has been stored. */
static double measure(struct pg_court *court, struct pg_store *store)
{
    static struct pg_repute reputes[PEERS];
    struct pg_juror *jurors[PEERS];
    for (size_t i = 0; i < PEERS; i++) {
        reputes[i].id = pg_id_of(&i, sizeof i);
        jurors[i] = pg_court_juror(court, &reputes[i]);
    }
    vote_twice(court, store, jurors);

    const double start = now();
    for (size_t i = 0; i < UPDATES; i++) {
        pg_juror_pass(court, jurors[i % PEERS]);
        carry_out(court, store);
    }
    pg_store_flush(store);
    const double seconds = now() - start;

    uint64_t stored = 0;
    struct pg_error error;
    pg_store_list_reputes(store, add_passes, &stored, &error);
    return stored == UPDATES && court->open == TASKS ? seconds : -1;
}

int main(int argc, char **argv)
{
    static const struct pg_plan plan = {
        .launch = {.rows = TASKS, .args = {{PG_ROLE_OUT, {PG_INT, 1}, .count = 1}}, .count = 1},
        .grid = {.rows = TASKS, .chunks = TASKS, .chunk_rows = 1, .fixed = true}};
    struct pg_verdict verdict = {.policy = {PG_POLICY_CREDIBILITY, .epsilon = PG_LEAST_EPSILON}};
    struct pg_error error = {PG_BAD_INPUT, "usage: bench_credibility FOLDER"};
    struct pg_store *store =
        argc == 2 && sodium_init() >= 0 ? pg_store_open(argv[1], &error) : NULL;
    if (!store) {
        fprintf(stderr, "%s\n", error.text);
        return 1;
    }
    struct pg_court *court = pg_court_new(&plan, &verdict, &(struct pg_id){0}, 0);
    const double seconds = measure(court, store);
    printf("%f\n", seconds);
    pg_court_free(court);
    pg_store_close(store);
    return seconds < 0;
}
