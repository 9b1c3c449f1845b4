#include "sim/etc_random.h"

#include <assert.h>

#include "base/alloc.h"
#include "sched/order.h"
#include "sim/draw.h"

enum { INCONSISTENT, CONSISTENT, SEMI_CONSISTENT };
enum { TASKS_HI = 3000, TASKS_LO = 100, PEERS_HI = 1000, PEERS_LO = 10 };

static const struct pg_etc_class CLASSES[PG_ETC_CLASS_COUNT] = {
    {"c_hihi", CONSISTENT, TASKS_HI, PEERS_HI},
    {"c_hilo", CONSISTENT, TASKS_HI, PEERS_LO},
    {"c_lohi", CONSISTENT, TASKS_LO, PEERS_HI},
    {"c_lolo", CONSISTENT, TASKS_LO, PEERS_LO},
    {"i_hihi", INCONSISTENT, TASKS_HI, PEERS_HI},
    {"i_hilo", INCONSISTENT, TASKS_HI, PEERS_LO},
    {"i_lohi", INCONSISTENT, TASKS_LO, PEERS_HI},
    {"i_lolo", INCONSISTENT, TASKS_LO, PEERS_LO},
    {"s_hihi", SEMI_CONSISTENT, TASKS_HI, PEERS_HI},
    {"s_hilo", SEMI_CONSISTENT, TASKS_HI, PEERS_LO},
    {"s_lohi", SEMI_CONSISTENT, TASKS_LO, PEERS_HI},
    {"s_lolo", SEMI_CONSISTENT, TASKS_LO, PEERS_LO},
};

const struct pg_etc_class *pg_etc_class_at(uint64_t index)
{
    assert(index < PG_ETC_CLASS_COUNT);
    return &CLASSES[index];
}

const struct pg_etc_class *pg_etc_class_named(const char *name)
{
    for (const struct pg_etc_class *kind = CLASSES; kind < CLASSES + PG_ETC_CLASS_COUNT; kind++)
        if (strcmp(kind->name, name) == 0)
            return kind;
    return NULL;
}

static double draw_factor(struct pg_rng *rng, double spread)
{
    return 1 + (spread - 1) * pg_draw_fraction(rng);
}

static void sort_every(size_t step, double *row, uint32_t peers)
{
    const uint32_t count = (uint32_t)((peers + step - 1) / step);
    double *drawn = pg_memdup(row, peers * sizeof *row);
    uint32_t *order = pg_alloc(count, sizeof *order);
    pg_order_rising(drawn, step, count, order);
    for (uint32_t i = 0; i < count; i++)
        row[i * step] = drawn[order[i] * step];
    free(order);
    free(drawn);
}

double *pg_etc_draw(const struct pg_etc_class *kind, uint32_t tasks, uint32_t peers,
                    struct pg_rng *rng)
{
    double *times = pg_alloc((size_t)tasks * peers, sizeof *times);
    for (uint32_t task = 0; task < tasks; task++) {
        double *row = times + (size_t)task * peers;
        const double size = draw_factor(rng, kind->task_spread);
        for (uint32_t peer = 0; peer < peers; peer++)
            row[peer] = size * draw_factor(rng, kind->peer_spread);
        if (kind->sort_every)
            sort_every(kind->sort_every, row, peers);
    }
    return times;
}
