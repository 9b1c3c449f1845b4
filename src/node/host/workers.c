#include "node/host/workers.h"

#include <stdio.h>

#include "exec/worker.h"
#include "node/host/blob_store.h"
#include "node/host/cache.h"
#include "node/host/digests.h"
#include "node/host/home.h"
#include "node/host/jobs.h"
#include "table/file.h"

#define EXECUTABLE "/proc/self/exe"
#define BUILD_LIMIT (120 * PG_SECOND)
#define LISTING_LIMIT (30 * PG_SECOND)

/* An idle worker holds a driver's worth of memory, so few are kept, and not for long. */
#define IDLE_LIMIT (300 * PG_SECOND)
enum { IDLE_WORKERS_MAX = 4 };

enum { CACHE_MAX = 1 << 30, LAST_WORDS = 1000 };

struct warm {
    struct pg_host *host;
    struct pg_id submitter, program;
    unsigned device;
    struct pg_worker *worker; /* NULL once retired */
    uv_poll_t poll;
    uv_timer_t timer;
    bool ready;
    pg_time used_at;
    struct pg_signature signature;
    char device_name[PG_DEVICE_TEXT_MAX];
};

/* What a device has been asked and has not answered. */
struct work {
    struct warm *warm;        /* NULL if there is nothing */
    struct pg_launch *launch; /* NULL if it is only to prepare */
    struct pg_task task;
    struct pg_payload *input, *output;
    PG_VEC(struct pg_payload *) wholes;
    bool hashes_output;
    struct pg_payload *to_hash; /* the input of the whole task, or NULL */
};

struct pg_workers {
    PG_VEC(struct warm *) warm;
    struct work work[PG_DEVICES_MAX];
    uv_work_t pruning;
    PG_VEC(struct pg_id) kept; /* whose caches it spares; empty unless it is under way */
};

struct pg_workers *pg_workers_new(void)
{
    return pg_alloc(1, sizeof(struct pg_workers));
}

void pg_workers_free(struct pg_workers *workers)
{
    free(workers->kept.items);
    free(workers->warm.items);
    free(workers);
}

size_t pg_workers_count(const struct pg_host *host)
{
    return host->workers->warm.count;
}

bool pg_workers_list_devices(const char *home, struct pg_device devices[PG_DEVICES_MAX],
                             size_t *count, struct pg_error *error)
{
    char *cache_dir = pg_home_folder(home, "cache/devices", error);
    const struct pg_worker_config config = {.executable = EXECUTABLE,
                                            .cache_dir = cache_dir,
                                            .max_memory = pg_host_default_memory(),
                                            .build_limit = LISTING_LIMIT,
                                            .launch_limit = LISTING_LIMIT};
    const bool listed = cache_dir && pg_worker_list_devices(&config, devices, count, error);
    free(cache_dir);
    return listed;
}

int pg_workers_select(const struct pg_device *devices, size_t count, const char *selector,
                      struct pg_error *error)
{
    const int index = pg_device_select(devices, count, selector);
    if (index < 0)
        pg_error_set(error, PG_BAD_INPUT,
                     "--device %s: there is no such device; `peergrid devices` lists them",
                     selector);
    return index;
}

static void clear_work(struct work *work)
{
    PG_EACH (whole, work->wholes)
        pg_payload_drop(*whole);
    free(work->wholes.items);
    pg_payload_drop(work->input);
    pg_payload_drop(work->output);
    pg_payload_drop(work->to_hash);
    pg_task_free(&work->task);
    free(work->launch);
    *work = (struct work){0};
}

/* The device is free before the core hears, since the core may give it more at once. */
static void answer(struct pg_host *host, unsigned device, struct pg_event event)
{
    clear_work(&host->workers->work[device]);
    event.device = device;
    pg_host_step(host, &event);
}

static void answer_fault(struct pg_host *host, unsigned device, enum pg_fault fault,
                         const char *text)
{
    answer(host, device, (struct pg_event){.kind = PG_EVENT_FAULT, .fault = fault, .text = text});
}

static bool is_at_work(const struct warm *warm)
{
    return warm->host->workers->work[warm->device].warm == warm;
}

static void on_timer_closed(uv_handle_t *timer)
{
    free(timer->data);
}

static void on_poll_closed(uv_handle_t *poll)
{
    struct warm *warm = poll->data;
    uv_close((uv_handle_t *)&warm->timer, on_timer_closed);
}

/* The struct lasts until the loop next turns. */
static void retire(struct warm *warm)
{
    PG_REMOVE_VALUE(warm->host->workers->warm, warm);
    uv_timer_stop(&warm->timer);
    uv_close((uv_handle_t *)&warm->poll, on_poll_closed);
    pg_worker_stop(warm->worker);
    warm->worker = NULL;
}

static void on_deadline(uv_timer_t *timer);

static void watch_deadline(struct warm *warm)
{
    pg_timer_set(&warm->timer, on_deadline,
                 is_at_work(warm) ? pg_worker_deadline(warm->worker) : warm->used_at + IDLE_LIMIT);
}

/* The worker is ready: answer a PREPARE, or hand over the task. */
static void proceed(struct warm *warm)
{
    const struct work *work = &warm->host->workers->work[warm->device];
    if (!work->launch) {
        answer(warm->host, warm->device,
               (struct pg_event){.kind = PG_EVENT_PREPARED,
                                 .signature = &warm->signature,
                                 .text = warm->device_name});
        return;
    }
    int wholes[PG_ARGS_MAX];
    for (size_t i = 0; i < work->wholes.count; i++)
        wholes[i] = work->wholes.items[i]->fd;
    pg_worker_run(warm->worker,
                  &(struct pg_worker_task){.launch = work->launch,
                                           .task = &work->task,
                                           .input = work->input ? work->input->fd : -1,
                                           .output = work->output ? work->output->fd : -1,
                                           .wholes = wholes},
                  pg_host_now());
}

static void on_done(struct warm *warm, const struct pg_worker_news *news)
{
    struct work *work = &warm->host->workers->work[warm->device];
    struct pg_payload *output = work->task.check ? NULL : work->output;
    const struct pg_event ran = {.kind = PG_EVENT_RAN,
                                 .device = warm->device,
                                 .payload = output ? pg_payload_hold(output) : NULL,
                                 .size = output ? output->size : 0,
                                 .text = news->printed};
    if (!output || !work->hashes_output) {
        answer(warm->host, warm->device, ran);
        return;
    }
    struct pg_payload *input = work->to_hash;
    work->to_hash = NULL;
    clear_work(work);
    pg_digests_answer(warm->host, &ran, input);
}

static void on_failed(struct warm *warm, enum pg_fault fault, const char *error,
                      const char *printed)
{
    const size_t length = strlen(printed),
                 shown = fault == PG_FAULT_CRASH || fault == PG_FAULT_STUCK
                             ? PG_MIN(length, LAST_WORDS)
                             : 0;
    char *text =
        pg_format("%s%s%s", error, shown ? "\nits last output:\n" : "", printed + length - shown);
    const bool awaited = is_at_work(warm);
    const bool at_task = warm->ready && warm->host->workers->work[warm->device].launch;
    retire(warm);
    if (awaited)
        answer(warm->host, warm->device,
               (struct pg_event){
                   .kind = PG_EVENT_FAULT, .fault = fault, .text = text, .flag = at_task});
    free(text);
}

static void hear(struct warm *warm, const struct pg_worker_news *news)
{
    warm->used_at = pg_host_now();
    if (news->kind == PG_WORKER_FAILED) {
        on_failed(warm, news->fault, news->error, news->printed);
    } else if (news->kind == PG_WORKER_DONE) {
        on_done(warm, news);
    } else {
        warm->ready = true;
        warm->signature = *news->signature;
        memcpy(warm->device_name, news->device->name, sizeof warm->device_name);
        proceed(warm);
    }
}

static void poll_worker(struct warm *warm)
{
    struct pg_worker_news news;
    while (warm->worker && pg_worker_poll(warm->worker, pg_host_now(), &news))
        hear(warm, &news);
    if (warm->worker)
        watch_deadline(warm);
}

static void on_readable(uv_poll_t *poll, int status, int events)
{
    (void)status, (void)events;
    poll_worker(poll->data);
}

static void on_deadline(uv_timer_t *timer)
{
    struct warm *warm = timer->data;
    if (!is_at_work(warm) && pg_host_now() >= warm->used_at + IDLE_LIMIT)
        retire(warm);
    else
        poll_worker(warm);
}

static bool is_owner(const struct pg_host *host, const struct pg_id *submitter)
{
    return pg_id_equal(submitter, &host->config.node.identity.id);
}

/* On failure the device has been answered. A stored blob that has gone is simply fetched again. */
static struct pg_payload *open_blob(struct pg_host *host, const struct pg_action *action,
                                    const struct pg_id *id)
{
    struct pg_error error;
    const bool own = is_owner(host, &action->peer);
    struct pg_payload *blob =
        own ? pg_jobs_open_blob(host, id, &error) : pg_blob_store_get(host->blobs, id, &error);
    if (!blob && own)
        answer_fault(host, action->device, PG_FAULT_MACHINE, error.text);
    else if (!blob)
        answer(host, action->device, (struct pg_event){.kind = PG_EVENT_BLOB_LOST, .id = *id});
    return blob;
}

static bool read_program(const struct pg_payload *blob, struct pg_program *program,
                         struct pg_error *error)
{
    if (blob->size > PG_PROGRAM_MAX)
        return pg_fail(error, PG_FAILED, "the program is larger than 4 MiB");
    uint8_t *bytes = pg_resize(NULL, blob->size, 1);
    const bool read = pg_file_read_at(blob->fd, bytes, blob->size, 0)
                          ? pg_program_decode((struct pg_bytes){bytes, blob->size}, program, error)
                          : pg_fail_errno(error, PG_FAILED, "cannot read the program");
    free(bytes);
    return read;
}

static struct pg_worker *start_worker(const struct pg_host *host, const struct pg_action *action,
                                      const struct pg_payload *blob, struct pg_error *error)
{
    char index[16], folder[128];
    snprintf(index, sizeof index, "%u", action->device);
    snprintf(folder, sizeof folder, "cache/%s", pg_id_hex(&action->peer).text);
    char *cache_dir = pg_home_folder(host->config.home, folder, error);
    const struct pg_worker_config config = {
        .executable = EXECUTABLE,
        .cache_dir = cache_dir,
        .device = host->config.lone ? host->config.lone_device : index,
        .need_sandbox = !is_owner(host, &action->peer) && !host->config.no_sandbox,
        .max_memory =
            is_owner(host, &action->peer) ? pg_host_default_memory() : host->config.node.max_memory,
        .build_limit = BUILD_LIMIT,
        .launch_limit = host->config.launch_limit};

    struct pg_program program;
    struct pg_worker *worker = NULL;
    if (cache_dir && read_program(blob, &program, error)) {
        worker = pg_worker_start(&config, &program, pg_host_now(), error);
        pg_program_free(&program);
    }
    free(cache_dir);
    return worker;
}

static void retire_excess(struct pg_workers *workers)
{
    struct warm *oldest = NULL;
    size_t idle = 0;
    PG_EACH (warm, workers->warm) {
        if (is_at_work(*warm))
            continue;
        idle++;
        if (!oldest || (*warm)->used_at < oldest->used_at)
            oldest = *warm;
    }
    if (idle >= IDLE_WORKERS_MAX)
        retire(oldest);
}

static struct warm *adopt(struct pg_host *host, const struct pg_action *action,
                          struct pg_worker *worker)
{
    struct warm *warm = pg_alloc(1, sizeof *warm);
    warm->host = host;
    warm->submitter = action->peer;
    warm->program = action->id;
    warm->device = action->device;
    warm->worker = worker;
    uv_timer_init(&host->loop, &warm->timer);
    uv_poll_init(&host->loop, &warm->poll, pg_worker_fd(worker));
    warm->timer.data = warm->poll.data = warm;
    uv_poll_start(&warm->poll, UV_READABLE, on_readable);
    PG_PUSH(host->workers->warm, warm);
    return warm;
}

static void prune(uv_work_t *work)
{
    const struct pg_host *host = work->data;
    pg_cache_prune(host->config.home, host->workers->kept.items, host->workers->kept.count,
                   CACHE_MAX);
}

static void on_pruned(uv_work_t *work, int status)
{
    (void)status;
    const struct pg_host *host = work->data;
    host->workers->kept.count = 0;
}

/* Each program that a peer sends adds to the compile caches. */
static void start_pruning(struct pg_host *host)
{
    struct pg_workers *workers = host->workers;
    if (workers->kept.count)
        return;
    PG_PUSH(workers->kept, host->config.node.identity.id);
    PG_EACH (warm, workers->warm)
        PG_PUSH(workers->kept, (*warm)->submitter);
    workers->pruning.data = host;
    uv_queue_work(&host->loop, &workers->pruning, prune, on_pruned);
}

/* On failure the device has been answered. */
static struct warm *find_or_start(struct pg_host *host, const struct pg_action *action)
{
    PG_EACH (warm, host->workers->warm)
        if ((*warm)->device == action->device && pg_id_equal(&(*warm)->program, &action->id) &&
            pg_id_equal(&(*warm)->submitter, &action->peer))
            return *warm;

    struct pg_payload *blob = open_blob(host, action, &action->id);
    if (!blob)
        return NULL;
    retire_excess(host->workers);
    struct pg_error error;
    struct pg_worker *worker = start_worker(host, action, blob, &error);
    pg_payload_drop(blob);
    if (!worker) {
        answer_fault(host, action->device, PG_FAULT_MACHINE, error.text);
        return NULL;
    }
    struct warm *warm = adopt(host, action, worker);
    if (!is_owner(host, &action->peer))
        start_pruning(host);
    return warm;
}

/* The worker is given a stint as a task of its own. */
static bool cut_stint(struct work *work, struct pg_range rows, struct pg_error *error)
{
    struct pg_task part = pg_task_part(&work->task, rows);
    struct pg_layout layout;
    pg_task_layout(&part, work->launch, &layout);
    struct pg_payload *input = work->input ? pg_payload_in_memory(layout.in_size, error) : NULL;
    if (input)
        pg_task_excerpt(&work->task, work->launch, work->input->bytes, &part, input->bytes);
    pg_task_free(&work->task);
    pg_payload_drop(work->input);
    work->task = part;
    work->input = input;
    return input || layout.in_size == 0;
}

static bool make_buffers(struct work *work, struct pg_range rows, struct pg_error *error)
{
    if (pg_range_size(rows) != pg_task_rows(&work->task) && !cut_stint(work, rows, error))
        return false;
    struct pg_layout layout;
    pg_task_layout(&work->task, work->launch, &layout);
    return layout.out_size == 0 || (work->output = pg_payload_in_memory(layout.out_size, error));
}

/* On failure the device has been answered. */
static bool gather_task(struct pg_host *host, struct pg_action *action, struct work *work)
{
    work->launch = action->launch;
    work->task = action->task;
    action->launch = NULL;
    action->task = (struct pg_task){0};
    work->input = action->payload ? pg_payload_hold(action->payload) : NULL;
    work->to_hash = action->hashes_input ? pg_payload_hold(action->payload) : NULL;
    work->hashes_output = action->hashes_output;

    for (size_t i = 0; i < work->launch->count; i++) {
        if (work->launch->args[i].role != PG_ROLE_WHOLE)
            continue;
        const struct pg_id id = work->launch->args[i].blob;
        struct pg_payload *whole = open_blob(host, action, &id);
        if (!whole)
            return false;
        PG_PUSH(work->wholes, whole);
    }

    struct pg_error error;
    if (make_buffers(work, action->rows, &error))
        return true;
    answer_fault(host, action->device, PG_FAULT_MACHINE, error.text);
    return false;
}

void pg_workers_begin(struct pg_host *host, struct pg_action *action)
{
    struct work *work = &host->workers->work[action->device];
    if (action->kind == PG_ACTION_RUN && !gather_task(host, action, work))
        return;
    struct warm *warm = find_or_start(host, action);
    if (!warm)
        return;
    work->warm = warm;
    warm->used_at = pg_host_now();
    if (warm->ready)
        proceed(warm);
    watch_deadline(warm);
}

void pg_workers_abort(struct pg_host *host, struct pg_action *action)
{
    struct warm *warm = host->workers->work[action->device].warm;
    if (warm && warm->ready) {
        pg_worker_abort(warm->worker, pg_host_now());
        watch_deadline(warm);
    } else if (warm) {
        on_failed(warm, PG_FAULT_MACHINE, "the build was stopped", "");
    }
}

/* From a copy of the list, since the core may start a worker as it hears of one. */
void pg_workers_end_guests(struct pg_host *host)
{
    PG_VEC(struct warm *) guests = {0};
    PG_EACH (warm, host->workers->warm)
        if (!is_owner(host, &(*warm)->submitter))
            PG_PUSH(guests, *warm);
    PG_EACH (warm, guests)
        if ((*warm)->worker)
            on_failed(*warm, PG_FAULT_BUSY, "one of its stored blobs was damaged", "");
    free(guests.items);
}

void pg_workers_stop(struct pg_host *host)
{
    while (host->workers->warm.count)
        retire(host->workers->warm.items[0]);
    for (size_t i = 0; i < PG_DEVICES_MAX; i++)
        clear_work(&host->workers->work[i]);
}
