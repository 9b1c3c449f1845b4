#include "job/splitter.h"

#include <pthread.h>

#include "base/ranges.h"
#include "job/spool.h"

/* Arguments that want the same rows of the same table, so that one pass converts them all. */
struct feed {
    struct pg_source *source;
    uint64_t halo;
    PG_VEC(size_t) args;
    struct pg_ranges spooled; /* rows */
};

struct pg_splitter {
    const struct pg_bound *bound;
    PG_VEC(struct feed) feeds;
    struct pg_spool spool;   /* the input payload of one task of all the rows */
    struct pg_layout places; /* in the spool */
    pthread_mutex_t lock;    /* for each feed's `spooled` */
};

/* One payload being filled. */
struct fill {
    struct pg_splitter *splitter;
    struct pg_layout layout;
    uint8_t *payload;
    struct pg_error *error;
};

static struct feed *feed_for(struct pg_splitter *splitter, struct pg_source *source, uint64_t halo)
{
    PG_EACH (feed, splitter->feeds)
        if (feed->source == source && feed->halo == halo)
            return feed;
    PG_PUSH(splitter->feeds, (struct feed){.source = source, .halo = halo});
    return &splitter->feeds.items[splitter->feeds.count - 1];
}

struct pg_splitter *pg_splitter_new(const struct pg_bound *bound, const char *spool_dir,
                                    struct pg_error *error)
{
    struct pg_splitter *splitter = pg_alloc(1, sizeof *splitter);
    splitter->bound = bound;
    splitter->spool = pg_spool_in(spool_dir);
    pthread_mutex_init(&splitter->lock, NULL);

    const struct pg_launch *launch = &bound->plan.launch;
    uint64_t end = launch->rows;
    pg_task_layout(&(struct pg_task){.ends = &end, .pieces = 1}, launch, &splitter->places);
    for (size_t i = 0; i < launch->count; i++) {
        const struct pg_table *table = bound->bindings[i].table;
        if (table && pg_arg_is_per_row(&launch->args[i])) {
            struct feed *feed = feed_for(splitter, table->source, launch->args[i].halo);
            PG_PUSH(feed->args, i);
        }
    }
    if (!spool_dir || pg_spool_open(&splitter->spool, error))
        return splitter;
    pg_splitter_free(splitter);
    return NULL;
}

static uint64_t row_size(const struct fill *fill, size_t arg)
{
    return pg_arg_size(&fill->splitter->bound->plan.launch.args[arg]);
}

static uint8_t *row_in_payload(const struct fill *fill, size_t arg, uint64_t row)
{
    const struct pg_section *section = &fill->layout.in[arg];
    return fill->payload + section->offset + (row - section->first_row) * row_size(fill, arg);
}

static bool convert(const struct fill *fill, const struct feed *feed, struct pg_range rows)
{
    const struct pg_bound *bound = fill->splitter->bound;
    struct pg_reads reads = {0};
    PG_EACH (arg, feed->args)
        pg_reads_add(&reads, &bound->bindings[*arg].columns, bound->plan.launch.args[*arg].element,
                     row_in_payload(fill, *arg, rows.first), rows.end - rows.first);
    bool ok = feed->source->ops->read(feed->source, rows.first, rows.end - rows.first, reads.items,
                                      reads.count, fill->error);
    free(reads.items);
    return ok;
}

/* Copy rows from the payload to the spool, or back. */
static bool transfer(const struct fill *fill, const struct feed *feed, struct pg_range rows,
                     bool to_spool)
{
    const struct pg_splitter *splitter = fill->splitter;
    PG_EACH (arg, feed->args) {
        uint8_t *memory = row_in_payload(fill, *arg, rows.first);
        const uint64_t size = (rows.end - rows.first) * row_size(fill, *arg);
        const uint64_t place = splitter->places.in[*arg].offset + rows.first * row_size(fill, *arg);
        if (!(to_spool ? pg_spool_write(&splitter->spool, memory, size, place, fill->error)
                       : pg_spool_read(&splitter->spool, memory, size, place, fill->error)))
            return false;
    }
    return true;
}

/* Two threads may convert the same rows at once. They then write the same bytes. */
static bool fill_through_spool(const struct fill *fill, struct feed *feed, struct pg_range rows)
{
    pthread_mutex_t *lock = &fill->splitter->lock;
    for (struct pg_range run = rows; run.first < rows.end;
         run = (struct pg_range){run.end, rows.end}) {
        pthread_mutex_lock(lock);
        const bool spooled = pg_ranges_hold(&feed->spooled, &run);
        pthread_mutex_unlock(lock);

        if (!(spooled || convert(fill, feed, run)) || !transfer(fill, feed, run, !spooled))
            return false;

        pthread_mutex_lock(lock);
        pg_ranges_add(&feed->spooled, run);
        pthread_mutex_unlock(lock);
    }
    return true;
}

static void zero_gaps(const struct fill *fill)
{
    uint64_t end = 0;
    for (const struct pg_section *in = fill->layout.in; in < fill->layout.in + PG_ARGS_MAX; in++) {
        if (in->size) {
            memset(fill->payload + end, 0, in->offset - end);
            end = in->offset + in->size;
        }
    }
}

bool pg_splitter_fill(struct pg_splitter *splitter, const struct pg_task *task, void *payload,
                      struct pg_error *error)
{
    struct fill fill = {.splitter = splitter, .payload = payload, .error = error};
    pg_task_layout(task, &splitter->bound->plan.launch, &fill.layout);
    zero_gaps(&fill);

    PG_EACH (feed, splitter->feeds) {
        const size_t arg = feed->args.items[0];
        const struct pg_section *section = &fill.layout.in[arg];
        const struct pg_range rows = {section->first_row,
                                      section->first_row + section->size / row_size(&fill, arg)};
        if (!(splitter->spool.fd < 0 ? convert(&fill, feed, rows)
                                     : fill_through_spool(&fill, feed, rows)))
            return false;
    }
    return true;
}

void pg_splitter_free(struct pg_splitter *splitter)
{
    if (!splitter)
        return;
    PG_EACH (feed, splitter->feeds) {
        free(feed->args.items);
        free(feed->spooled.items);
    }
    free(splitter->feeds.items);
    pg_spool_close(&splitter->spool);
    pthread_mutex_destroy(&splitter->lock);
    free(splitter);
}
