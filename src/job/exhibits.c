#include "job/exhibits.h"

#include "job/spool.h"

struct pg_exhibits {
    const struct pg_plan *plan;
    struct pg_spool spool;
    struct pg_gauge gauge;
};

struct pg_exhibits *pg_exhibits_new(const struct pg_plan *plan, const char *scratch_dir)
{
    const struct pg_exhibits exhibits = {.plan = plan, .spool = pg_spool_in(scratch_dir)};
    return pg_memdup(&exhibits, sizeof exhibits);
}

void pg_exhibits_free(struct pg_exhibits *exhibits)
{
    pg_spool_close(&exhibits->spool);
    pg_gauge_free(&exhibits->gauge);
    free(exhibits);
}

/* To the spool from `from`, or else from the spool to `to`. */
static bool transfer(const struct pg_exhibits *exhibits, struct pg_exhibit exhibit,
                     struct pg_range rows, const uint8_t *from, uint8_t *to, struct pg_error *error)
{
    const struct pg_plan *plan = exhibits->plan;
    struct pg_task whole = pg_grid_task_of_rows(&plan->grid, &plan->launch, exhibit.rows);
    struct pg_section kept[PG_ARGS_MAX];
    struct pg_layout layout;
    pg_task_locate(&whole, &plan->launch, rows, kept);
    pg_task_free(&whole);
    pg_grid_layout(&plan->grid, &plan->launch, rows, &layout);
    for (size_t i = 0; i < plan->launch.count; i++) {
        const struct pg_section *out = &layout.out[i];
        const uint64_t place = exhibit.place + kept[i].offset;
        if (!(from ? pg_spool_write(&exhibits->spool, from + out->offset, out->size, place, error)
                   : pg_spool_read(&exhibits->spool, to + out->offset, out->size, place, error)))
            return false;
    }
    return true;
}

bool pg_exhibits_write(struct pg_exhibits *exhibits, struct pg_exhibit exhibit,
                       struct pg_range rows, const void *payload, struct pg_error *error)
{
    return pg_spool_open(&exhibits->spool, error) &&
           transfer(exhibits, exhibit, rows, payload, NULL, error);
}

bool pg_exhibits_read(const struct pg_exhibits *exhibits, struct pg_exhibit exhibit,
                      struct pg_range rows, void *payload, struct pg_error *error)
{
    return transfer(exhibits, exhibit, rows, NULL, payload, error);
}

/* For the caller to free, or NULL. */
static void *load(const struct pg_exhibits *exhibits, struct pg_exhibit exhibit,
                  struct pg_range rows, struct pg_error *error)
{
    struct pg_layout layout;
    pg_grid_layout(&exhibits->plan->grid, &exhibits->plan->launch, rows, &layout);
    void *payload = pg_resize(NULL, layout.out_size, 1);
    if (pg_exhibits_read(exhibits, exhibit, rows, payload, error))
        return payload;
    free(payload);
    return NULL;
}

bool pg_exhibits_gauge(struct pg_exhibits *exhibits, struct pg_exhibit exhibit,
                       struct pg_error *error)
{
    void *payload = load(exhibits, exhibit, exhibit.rows, error);
    if (!payload)
        return false;
    pg_gauge_add(&exhibits->gauge, exhibits->plan, exhibit.rows, payload);
    free(payload);
    return true;
}

bool pg_exhibits_compare(const struct pg_exhibits *exhibits, const struct pg_exhibit both[2],
                         struct pg_range rows, struct pg_difference *difference,
                         struct pg_error *error)
{
    void *a = load(exhibits, both[0], rows, error);
    void *b = a ? load(exhibits, both[1], rows, error) : NULL;
    const bool loaded = b != NULL;
    if (loaded)
        *difference = pg_compare(exhibits->plan, &exhibits->gauge, rows, a, b);
    free(a);
    free(b);
    return loaded;
}
