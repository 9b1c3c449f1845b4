/* node/host/job_folder.h: what the home keeps of one of the owner's jobs besides its log: enough to
 * start it again, and its outputs if no command is waiting for them. All of these block. */
#ifndef PG_NODE_HOST_JOB_FOLDER_H
#define PG_NODE_HOST_JOB_FOLDER_H

#include "job/job.h"
#include "node/host/request.h"

#define PG_JOBS_FOLDER "jobs/v1"

/* Store the request. Its inputs are copied if it is detached or they have no name; otherwise their
 * paths are noted. */
bool pg_job_folder_save(const char *home, const struct pg_id *job, const struct pg_request *request,
                        struct pg_error *error);

/* Whether there is a result; or else a stored request. Either may be damaged. */
bool pg_job_folder_is_finished(const char *home, const struct pg_id *job);
bool pg_job_folder_is_unfinished(const char *home, const struct pg_id *job);

/* The stored request, with no files. Free it even after a failure. */
bool pg_job_folder_load(const char *home, const struct pg_id *job, struct pg_request *request,
                        struct pg_error *error);

/* Replace the request's files with the stored inputs, which must be as they were, and with empty
 * outputs in the folder. */
bool pg_job_folder_open(const char *home, const struct pg_id *job, struct pg_request *request,
                        struct pg_error *error);

/* `data` has written those outputs. Make them and the report durable, and remove the rest. */
bool pg_job_folder_finish(const char *home, const struct pg_id *job,
                          const struct pg_request *request, const struct pg_job *data,
                          json_t *report, struct pg_error *error);

/* The result: {"report", "outputs": [{"path", "size", "hash", "schema"}]}, where a path is the one
 * that the job named, or "-". NULL on failure. */
json_t *pg_job_folder_result(const char *home, const struct pg_id *job, struct pg_error *error);

/* Open one of a result's outputs, and check it. -1 on failure. */
int pg_job_folder_output(const char *home, const struct pg_id *job, const json_t *result,
                         size_t index, struct pg_error *error);

/* Since it last changed. */
pg_time pg_job_folder_age(const char *home, const struct pg_id *job);

void pg_job_folder_list(const char *home, void (*visit)(void *context, const struct pg_id *job),
                        void *context);

/* Harmless if there is none. */
void pg_job_folder_remove(const char *home, const struct pg_id *job);

#endif
