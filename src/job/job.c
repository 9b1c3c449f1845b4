#include "job/job.h"

#include <assert.h>
#include <pthread.h>

#include "job/formats.h"
#include "job/merger.h"
#include "job/splitter.h"

struct pg_job {
    struct pg_job_files files;
    struct pg_tables tables;
    struct pg_bound bound;
    struct pg_splitter *splitter;
    struct pg_kept *kept; /* NULL if nothing is kept */
    struct pg_schema schemas[PG_SPEC_FILES_MAX];
    struct pg_sink *sinks[PG_SPEC_FILES_MAX];
    struct pg_merger merger;
    pthread_mutex_t lock; /* for `notes` */
    struct pg_buf notes;
};

static void add_notes(struct pg_job *job, struct pg_buf *lines)
{
    pthread_mutex_lock(&job->lock);
    pg_buf_add(&job->notes, lines->data, lines->size);
    pthread_mutex_unlock(&job->lock);
    pg_buf_free(lines);
}

/* Append `warnings` to `lines`, each marked as one, and empty it. */
static void mark_warnings(struct pg_buf *warnings, struct pg_buf *lines)
{
    for (const char *line = pg_buf_text(warnings); *line;) {
        const size_t length = strcspn(line, "\n");
        pg_buf_printf(lines, "warning: %.*s\n", (int)length, line);
        line += length + (line[length] == '\n');
    }
    pg_buf_free(warnings);
}

struct pg_job *pg_job_open(const struct pg_spec *spec, const struct pg_job_files *files,
                           struct pg_error *error)
{
    struct pg_job *job = pg_alloc(1, sizeof *job);
    job->files = *files;
    job->bound.spec = spec;
    job->bound.tables = &job->tables;
    job->merger.results = pg_results_in(&job->bound.plan, files->scratch_dir);
    pthread_mutex_init(&job->lock, NULL);
    if (!pg_tables_open(&job->tables, spec, files, error)) {
        pg_job_close(job);
        return NULL;
    }

    for (size_t i = 0; i < job->tables.count; i++)
        if (job->tables.items[i].source)
            pg_buf_printf(&job->notes, "%s\n", job->tables.items[i].source->summary);
    return job;
}

static bool open_sinks(struct pg_job *job, struct pg_error *error)
{
    struct pg_source *kept_from = job->tables.main ? job->tables.main->source : NULL;
    const char *path;
    for (size_t file = 0; (path = pg_spec_output(job->bound.spec, file)); file++) {
        job->schemas[file] = pg_output_schema(&job->bound, file);
        if (job->schemas[file].fields.count == 0)
            continue;
        job->sinks[file] = pg_format_sink(job->files.outputs[file],
                                          strcmp(path, "-") == 0 ? "standard output" : path,
                                          &job->schemas[file], kept_from, &job->bound.kept, error);
        if (!job->sinks[file])
            return false;
    }
    return true;
}

static bool open_streams(struct pg_job *job, struct pg_error *error)
{
    const char *spool_dir = job->files.spool ? job->files.scratch_dir : NULL;
    job->splitter = pg_splitter_new(&job->bound, spool_dir, error);
    if (!job->splitter)
        return false;
    if (job->bound.kept.count) {
        job->kept = pg_kept_new(&job->bound, spool_dir, error);
        if (!job->kept)
            return false;
    }
    if (!open_sinks(job, error))
        return false;
    job->merger.output = pg_output_new(&job->bound, job->sinks, job->kept);
    return true;
}

/* A copy that has passed the decoder's checks, wherever the signature came from. */
static bool take_signature(struct pg_bound *bound, const struct pg_signature *signature,
                           struct pg_error *error)
{
    if (signature->count > PG_ARGS_MAX)
        return pg_fail(error, PG_FAILED, "the kernel's signature is malformed");
    struct pg_buf encoded = {0};
    pg_signature_encode(signature, &encoded);
    bool ok = pg_signature_decode(pg_buf_bytes(&encoded), &bound->signature, error);
    pg_buf_free(&encoded);
    return ok;
}

const struct pg_plan *pg_job_bind(struct pg_job *job, const struct pg_signature *signature,
                                  struct pg_error *error)
{
    struct pg_bound *bound = &job->bound;
    assert(!bound->signature.entry[0]); /* a job is bound once */
    if (!take_signature(bound, signature, error) || !pg_bind_range(bound, error) ||
        !pg_bind_args(bound, error) || !pg_bind_outputs(bound, error))
        return NULL;

    struct pg_buf line = {0};
    pg_bound_describe(bound, &line);
    add_notes(job, &line);
    pg_bind_doubts(bound);
    const bool ok = pg_bind_grid(bound, error) &&
                    pg_bind_wholes(bound, job->files.scratch_dir, error) &&
                    open_streams(job, error);
    add_notes(job, &bound->notes);
    return ok ? &bound->plan : NULL;
}

const struct pg_schema *pg_job_schema(const struct pg_job *job, size_t file)
{
    return &job->schemas[file];
}

bool pg_job_split(struct pg_job *job, const struct pg_task *task, void *payload,
                  struct pg_error *error)
{
    if (!pg_splitter_fill(job->splitter, task, payload, error))
        return false;
    if (!job->kept || task->check)
        return true;
    const struct pg_grid *grid = &job->bound.plan.grid;
    const struct pg_range chunks = {pg_grid_chunk_of(grid, task->first),
                                    pg_grid_chunk_of(grid, task->ends[task->pieces - 1] - 1) + 1};
    return pg_kept_save(job->kept, chunks, error);
}

/* A sink has one caller at a time, so its warnings are collected by whoever wrote to it. */
static void note_sinks(struct pg_job *job)
{
    struct pg_buf warnings = {0}, lines = {0};
    for (size_t file = 0; file < PG_SPEC_FILES_MAX; file++)
        if (job->sinks[file])
            job->sinks[file]->ops->take_warnings(job->sinks[file], &warnings);
    mark_warnings(&warnings, &lines);
    add_notes(job, &lines);
}

bool pg_job_merge(struct pg_job *job, const struct pg_task *task, struct pg_range rows,
                  const void *payload, struct pg_error *error)
{
    const bool ok = pg_merger_add(&job->merger, task, rows, payload, error);
    note_sinks(job);
    return ok;
}

bool pg_job_finish(struct pg_job *job, struct pg_error *error)
{
    const bool ok = pg_merger_finish(&job->merger, error);
    note_sinks(job);
    return ok;
}

void pg_job_take_notes(struct pg_job *job, struct pg_buf *lines)
{
    struct pg_buf warnings = {0};
    pthread_mutex_lock(&job->lock);
    pg_buf_add(lines, job->notes.data, job->notes.size);
    job->notes.size = 0;
    for (size_t i = 0; i < job->tables.count; i++) {
        struct pg_source *source = job->tables.items[i].source;
        if (source)
            source->ops->take_warnings(source, &warnings);
    }
    pthread_mutex_unlock(&job->lock);
    mark_warnings(&warnings, lines);
}

void pg_job_close(struct pg_job *job)
{
    if (!job)
        return;
    pg_output_free(job->merger.output);
    pg_merger_free(&job->merger);
    for (size_t file = 0; file < PG_SPEC_FILES_MAX; file++) {
        if (job->sinks[file])
            job->sinks[file]->ops->close(job->sinks[file]);
        pg_schema_free(&job->schemas[file]);
    }
    pg_kept_free(job->kept);
    pg_splitter_free(job->splitter);
    pg_bound_free(&job->bound);
    pg_tables_close(&job->tables);
    pg_buf_free(&job->notes);
    pthread_mutex_destroy(&job->lock);
    free(job);
}
