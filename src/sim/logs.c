#include "sim/logs.h"

#include "sim/job.h"

#define SYNC_TIME (10 * PG_MS)

static const struct pg_error TORN = {PG_FAILED, "an entry is damaged"};

struct line {
    uint8_t *entry;
    size_t entry_size;
    struct pg_sim_payload *payload;
    struct pg_range rows;
    bool is_result, torn;
};

struct pg_sim_log {
    struct pg_id job;
    PG_VEC(struct line) lines;
    size_t durable, syncing; /* lines */
    pg_time synced_at, written_at;
    bool failed;
    struct pg_ranges had;
};

static struct pg_sim_log *find(const struct pg_sim_host *host, const struct pg_id *job)
{
    PG_EACH (log, host->disk.logs)
        if (pg_id_equal(&(*log)->job, job))
            return *log;
    return NULL;
}

size_t pg_sim_logs_held(const struct pg_sim_host *host)
{
    return host->disk.logs.count;
}

static void cut_to(struct pg_sim_log *log, size_t count)
{
    while (log->lines.count > count) {
        const struct line *line = &log->lines.items[--log->lines.count];
        free(line->entry);
        pg_sim_payload_drop(line->payload);
    }
}

static void discard(struct pg_sim_host *host, struct pg_sim_log *log)
{
    cut_to(log, 0);
    PG_REMOVE_VALUE(host->disk.logs, log);
    free(log->lines.items);
    free(log->had.items);
    free(log);
}

void pg_sim_logs_erase(struct pg_sim_host *host)
{
    for (size_t i = host->disk.logs.count; i-- > 0;)
        discard(host, host->disk.logs.items[i]);
    free(host->disk.logs.items);
}

static void append(struct pg_sim_host *host, struct pg_sim_log *log, const struct pg_action *action)
{
    struct pg_entry entry;
    log->failed |= host->disk.full;
    if (log->failed || !pg_entry_decode(pg_buf_bytes(&action->message), &entry))
        return;
    pg_buf_free(&entry.body);
    log->written_at = host->sim->agenda.now;
    PG_PUSH(log->lines, (struct line){pg_memdup(action->message.data, action->message.size),
                                      action->message.size, pg_sim_payload_hold(action->payload),
                                      entry.rows, entry.kind == PG_ENTRY_RESULT, false});
}

static void count_durable(const struct pg_sim_host *host, struct pg_sim_log *log)
{
    if (host->sim->agenda.now >= log->synced_at)
        log->durable = PG_MAX(log->durable, log->syncing);
}

static void sync_log(struct pg_sim_host *host, struct pg_sim_log *log, uint64_t number)
{
    count_durable(host, log);
    log->syncing = log->failed ? log->durable : log->lines.count;
    log->synced_at = host->sim->agenda.now + SYNC_TIME;
    pg_sim_post(host, SYNC_TIME,
                (struct pg_event){.kind = PG_EVENT_SYNCED,
                                  .id = log->job,
                                  .number = number,
                                  .error = log->failed ? &PG_SIM_DISK_FULL : NULL});
}

static void recite(struct pg_sim_host *host, const struct line *line, struct pg_event event)
{
    uint8_t *entry = pg_memdup(line->entry, line->entry_size);
    event.message = (struct pg_bytes){entry, line->entry_size};
    event.payload = pg_sim_payload_hold(line->payload);
    if (line->payload && host->config.conduct.malice.as_deputy == PG_SIM_ALTERS_RESULTS) {
        pg_sim_payload_drop(event.payload);
        event.payload = pg_sim_payload_new(line->payload->size, ~line->payload->fingerprint);
    }
    event.size = line->payload ? line->payload->size : 0;
    pg_sim_post(host, pg_sim_handling_time(event.size), event)->owned = entry;
}

/* The part is right only if the line is the input of the rows that it is taken for. */
static void excerpt(struct pg_sim_host *host, const struct line *line,
                    const struct pg_action *action)
{
    struct pg_sim_job *job = pg_sim_job_of(host->sim, &action->id);
    const struct pg_range rows = pg_task_range(&action->task);
    const bool within = action->rows.first <= rows.first && rows.end <= action->rows.end;
    const bool alters = host->config.conduct.malice.as_deputy == PG_SIM_ALTERS_INPUTS;
    const uint64_t whole = pg_sim_input(job, action->rows.first, pg_range_size(action->rows));
    pg_sim_job_split(host, job, action, (line->payload->fingerprint ^ whole) | (!within || alters));
}

static void read_line(struct pg_sim_host *host, const struct pg_sim_log *log,
                      const struct pg_action *action)
{
    const struct line *line =
        action->line < log->lines.count ? &log->lines.items[action->line] : NULL;
    struct pg_event event = {
        .kind = PG_EVENT_RECITED, .id = log->job, .number = action->number, .line = action->line};
    if (!line || line->torn) {
        event.error = &TORN;
        pg_sim_post(host, 0, event);
    } else if (action->kind == PG_ACTION_RECITE) {
        recite(host, line, event);
    } else {
        excerpt(host, line, action);
    }
}

void pg_sim_logs_perform(struct pg_sim_host *host, struct pg_action *action)
{
    struct pg_sim_log *log = find(host, &action->id);
    if (!log) {
        log = pg_alloc(1, sizeof *log);
        log->job = action->id;
        PG_PUSH(host->disk.logs, log);
    }
    if (action->kind == PG_ACTION_APPEND)
        append(host, log, action);
    else if (action->kind == PG_ACTION_SYNC)
        sync_log(host, log, action->number);
    else if (action->kind == PG_ACTION_DISCARD)
        discard(host, log);
    else
        read_line(host, log, action);
}

void pg_sim_logs_cut_power(struct pg_sim_host *host)
{
    struct pg_rng *rng = &host->sim->rng;
    PG_EACH (each, host->disk.logs) {
        struct pg_sim_log *log = *each;
        count_durable(host, log);
        cut_to(log, log->durable + pg_rng_below(rng, log->lines.count - log->durable + 1));
        for (size_t i = log->durable; i < log->lines.count; i++)
            log->lines.items[i].torn |= log->lines.items[i].payload && pg_rng_below(rng, 2);
        log->syncing = log->durable = log->lines.count;
    }
}

/* The node may discard the log as it hears of it. */
static void recall(struct pg_sim_host *host, struct pg_sim_log *log)
{
    const struct pg_id job = log->job;
    const size_t count = log->lines.count;
    struct pg_event *events = pg_alloc(count, sizeof *events);
    log->failed = false;
    log->syncing = log->durable = count;
    pg_ranges_clear(&log->had);
    for (size_t i = 0; i < count; i++) {
        const struct line *line = &log->lines.items[i];
        if (line->is_result && !line->torn)
            pg_ranges_add(&log->had, line->rows);
        events[i] = (struct pg_event){
            .kind = PG_EVENT_ENTRY_RECALLED,
            .id = job,
            .line = i,
            .message = {pg_memdup(line->entry, line->entry_size), line->entry_size},
            .size = line->payload ? line->payload->size : 0,
            .duration = host->sim->agenda.now - log->written_at,
            .flag = i + 1 == count};
    }
    for (size_t i = 0; i < count; i++) {
        pg_sim_step(host, &events[i]);
        free((void *)events[i].message.data);
    }
    free(events);
}

void pg_sim_logs_recall(struct pg_sim_host *host)
{
    for (size_t i = host->disk.logs.count; i-- > 0;) {
        struct pg_sim_log *log = host->disk.logs.items[i];
        if (log->lines.count)
            recall(host, log);
        else
            discard(host, log);
    }
}

bool pg_sim_logs_had(const struct pg_sim_host *host, const struct pg_id *job, struct pg_range rows)
{
    const struct pg_sim_log *log = find(host, job);
    return log && pg_range_size(pg_ranges_first_gap(&log->had, rows)) != pg_range_size(rows);
}
