#include "node/host/history.h"

#include "node/host/json.h"

struct pg_history {
    struct pg_store *store;
    json_t *reports; /* jansson keeps an object's keys in the order that they were added */
};

void pg_history_put(struct pg_history *history, const struct pg_id *id, json_t *report)
{
    json_object_set(history->reports, pg_id_hex(id).text, report);
    if (json_object_size(history->reports) > PG_STORE_JOBS_MAX)
        json_object_del(history->reports, json_object_iter_key(json_object_iter(history->reports)));

    struct pg_buf text = {0};
    pg_json_add_line(&text, report);
    pg_store_put_job(history->store, id, pg_buf_text(&text));
    pg_buf_free(&text);
}

void pg_history_end(struct pg_history *history, const struct pg_id *id, const char *state,
                    const char *reason)
{
    json_t *report = json_pack("{ss}", "job", pg_id_hex(id).text);
    json_object_update(report, json_object_get(history->reports, pg_id_hex(id).text));
    pg_json_end_report(report, state, reason, PG_FAILED);
    pg_history_put(history, id, report);
    json_decref(report);
}

static void recall(void *context, const struct pg_id *id, const char *text)
{
    struct pg_history *history = context;
    json_t *report = json_loads(text, 0, NULL);
    if (json_is_object(report))
        json_object_set(history->reports, pg_id_hex(id).text, report);
    if (json_is_null(json_object_get(report, "exit_status")))
        pg_history_end(history, id, "failed", "the node stopped before the job was done");
    json_decref(report);
}

struct pg_history *pg_history_open(struct pg_store *store, struct pg_error *error)
{
    struct pg_history *history = pg_alloc(1, sizeof *history);
    *history = (struct pg_history){store, json_object()};
    if (pg_store_list_jobs(store, recall, history, error))
        return history;
    pg_history_close(history);
    return NULL;
}

void pg_history_close(struct pg_history *history)
{
    if (history)
        json_decref(history->reports);
    free(history);
}

json_t *pg_history_copy(const struct pg_history *history)
{
    return json_copy(history->reports);
}
