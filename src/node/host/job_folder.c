#include "node/host/job_folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "node/host/files.h"
#include "node/host/json.h"
#include "node/host/schema_json.h"

#define REQUEST "request.json"
#define RESULT "result.json"

struct path {
    char text[PATH_MAX];
};

static struct path path_of(const char *home, const struct pg_id *job, const char *name)
{
    struct path path;
    snprintf(path.text, sizeof path.text, "%s/" PG_JOBS_FOLDER "/%s/%s", home, pg_id_hex(job).text,
             name);
    return path;
}

static struct path numbered(const char *home, const struct pg_id *job, const char *kind,
                            size_t index)
{
    char name[32];
    snprintf(name, sizeof name, "%s-%zu", kind, index);
    return path_of(home, job, name);
}

/* The first line is the hash of the second, since damage can leave JSON that still parses. */
static bool write_json(const char *home, const struct pg_id *job, const char *name,
                       const json_t *value, struct pg_error *error)
{
    struct pg_buf body = {0}, file = {0};
    pg_json_add_line(&body, value);
    const struct pg_id hash = pg_id_of(body.data, body.size);
    pg_buf_printf(&file, "\"%s\"\n%s", pg_id_hex(&hash).text, pg_buf_text(&body));
    const bool written =
        (pg_file_replace(path_of(home, job, "").text, name, pg_buf_bytes(&file)) &&
         pg_folder_sync(path_of(home, job, "..").text)) ||
        pg_fail_errno(error, PG_FAILED, "cannot write %s", path_of(home, job, name).text);
    pg_buf_free(&body);
    pg_buf_free(&file);
    return written;
}

static json_t *read_json(const char *home, const struct pg_id *job, const char *name)
{
    char sum[2 * PG_ID_SIZE + 4], *body = NULL;
    size_t capacity = 0;
    json_t *value = NULL;
    FILE *file = fopen(path_of(home, job, name).text, "re");
    if (!file)
        return NULL;
    const ssize_t size = fgets(sum, sizeof sum, file) ? getline(&body, &capacity, file) : -1;
    if (size > 0) {
        const struct pg_id hash = pg_id_of(body, (size_t)size);
        if (strncmp(sum + 1, pg_id_hex(&hash).text, sizeof sum - 4) == 0)
            value = json_loads(body, 0, NULL);
    }
    free(body);
    fclose(file);
    return value;
}

/* Files in the folder are known by their hashes. */

static json_t *describe_kept(int fd)
{
    struct stat status;
    struct pg_id hash;
    if (fstat(fd, &status) != 0 || !pg_file_hash(fd, (uint64_t)status.st_size, &hash))
        return NULL;
    return json_pack("{sI ss}", "size", (json_int_t)status.st_size, "hash", pg_id_hex(&hash).text);
}

static int open_kept(const char *path, const json_t *described, struct pg_error *error)
{
    const int fd = open(path, O_RDONLY | O_CLOEXEC);
    json_t *found = fd < 0 ? NULL : describe_kept(fd);
    const bool intact =
        found && json_equal(json_object_get(found, "hash"), json_object_get(described, "hash"));
    if (!found)
        pg_error_set_errno(error, PG_FAILED, "cannot read %s", path);
    else if (!intact)
        pg_error_set(error, PG_FAILED, "%s is damaged; run the job again", path);
    json_decref(found);
    if (!intact && fd >= 0)
        close(fd);
    return intact ? fd : -1;
}

/* The user's own files are known by their paths, sizes and times. NULL if it has no such path. */

static json_t *describe_named(int fd)
{
    char self[32], path[PATH_MAX] = "";
    struct stat status, named;
    snprintf(self, sizeof self, "/proc/self/fd/%d", fd);
    if (readlink(self, path, sizeof path - 1) <= 0 || fstat(fd, &status) != 0 ||
        stat(path, &named) != 0 || named.st_ino != status.st_ino || named.st_dev != status.st_dev)
        return NULL;
    return json_pack("{ss sI sI sI}", "path", path, "size", (json_int_t)status.st_size, "seconds",
                     (json_int_t)status.st_mtim.tv_sec, "nanoseconds",
                     (json_int_t)status.st_mtim.tv_nsec);
}

static int open_named(const json_t *described, struct pg_error *error)
{
    const char *path = pg_json_string(described, "path");
    const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
    json_t *found = fd < 0 ? NULL : describe_named(fd);
    const bool same = json_equal(found, described);
    if (fd < 0)
        pg_error_set_errno(error, PG_FAILED, "cannot read %s", path);
    else if (!same)
        pg_error_set(error, PG_FAILED, "%s has changed since the job began", path);
    json_decref(found);
    if (!same && fd >= 0)
        close(fd);
    return same ? fd : -1;
}

static json_t *copy_input(int from, const char *path, struct pg_error *error)
{
    const int to = open(path, O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    ssize_t copied = to < 0 ? -1 : 1;
    for (off_t offset = 0; copied > 0 || (copied < 0 && to >= 0 && errno == EINTR);)
        copied = sendfile(to, from, &offset, 1 << 30);
    json_t *described = copied == 0 && fsync(to) == 0 ? describe_kept(to) : NULL;
    if (!described)
        pg_error_set_errno(error, PG_FAILED, "cannot copy an input to %s", path);
    if (to >= 0)
        close(to);
    return described;
}

bool pg_job_folder_save(const char *home, const struct pg_id *job, const struct pg_request *request,
                        struct pg_error *error)
{
    if (mkdir(path_of(home, job, "").text, 0700) != 0)
        return pg_fail_errno(error, PG_FAILED, "cannot create %s", path_of(home, job, "").text);
    json_t *packed = pg_request_pack(request), *inputs = json_array();
    bool saved = true;
    json_object_set_new(packed, "inputs", inputs);
    for (size_t i = 0; saved && i < pg_request_inputs(request); i++) {
        const int fd = request->files.fds[i];
        json_t *input = request->detach ? NULL : describe_named(fd);
        if (!input)
            input = copy_input(fd, numbered(home, job, "input", i).text, error);
        saved = json_array_append_new(inputs, input) == 0;
    }
    saved = saved && write_json(home, job, REQUEST, packed, error);
    json_decref(packed);
    return saved;
}

bool pg_job_folder_is_finished(const char *home, const struct pg_id *job)
{
    return access(path_of(home, job, RESULT).text, F_OK) == 0;
}

bool pg_job_folder_is_unfinished(const char *home, const struct pg_id *job)
{
    return access(path_of(home, job, REQUEST).text, F_OK) == 0 &&
           !pg_job_folder_is_finished(home, job);
}

static json_t *read_request(const char *home, const struct pg_id *job, struct pg_error *error)
{
    json_t *packed = read_json(home, job, REQUEST);
    if (!packed)
        pg_error_set(error, PG_FAILED, "%s is damaged", path_of(home, job, REQUEST).text);
    return packed;
}

bool pg_job_folder_load(const char *home, const struct pg_id *job, struct pg_request *request,
                        struct pg_error *error)
{
    *request = (struct pg_request){0};
    json_t *packed = read_request(home, job, error);
    const bool loaded = packed && pg_request_unpack(packed, NULL, request, error);
    json_decref(packed);
    return loaded;
}

static bool add_file(struct pg_files *files, int fd)
{
    if (fd >= 0)
        files->fds[files->count++] = fd;
    return fd >= 0;
}

bool pg_job_folder_open(const char *home, const struct pg_id *job, struct pg_request *request,
                        struct pg_error *error)
{
    json_t *packed = read_request(home, job, error);
    struct pg_files *files = &request->files;
    bool opened = packed != NULL;
    pg_files_close(files);
    for (size_t i = 0; opened && pg_spec_input(request->spec, i); i++) {
        const json_t *input = json_array_get(json_object_get(packed, "inputs"), i);
        opened =
            add_file(files, json_object_get(input, "path")
                                ? open_named(input, error)
                                : open_kept(numbered(home, job, "input", i).text, input, error));
    }
    for (size_t i = 0; opened && pg_spec_output(request->spec, i); i++) {
        const struct path path = numbered(home, job, "output", i);
        opened = add_file(files, open(path.text, O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0600)) ||
                 pg_fail_errno(error, PG_FAILED, "cannot create %s", path.text);
    }
    json_decref(packed);
    return opened;
}

/* In base64, since a path need not be UTF-8. */
static json_t *pack_target(const struct pg_request *request, const char *path)
{
    struct pg_buf target = {0};
    if (path[0] != '/' && strcmp(path, "-") != 0)
        pg_buf_printf(&target, "%s/", request->folder);
    pg_buf_add_text(&target, path);
    json_t *packed = pg_json_of_bytes(pg_buf_bytes(&target));
    pg_buf_free(&target);
    return packed;
}

bool pg_job_folder_finish(const char *home, const struct pg_id *job,
                          const struct pg_request *request, const struct pg_job *data,
                          json_t *report, struct pg_error *error)
{
    const size_t inputs = pg_request_inputs(request);
    json_t *outputs = json_array();
    json_t *result = json_pack("{sO so}", "report", report, "outputs", outputs);
    bool finished = true;
    for (size_t i = 0; finished && inputs + i < request->files.count; i++) {
        const int fd = request->files.fds[inputs + i];
        json_t *output = fsync(fd) == 0 ? describe_kept(fd) : NULL;
        finished = output || pg_fail_errno(error, PG_FAILED, "cannot write %s",
                                           numbered(home, job, "output", i).text);
        json_object_set_new(output, "path", pack_target(request, pg_spec_output(request->spec, i)));
        json_object_set_new(output, "schema", pg_schema_pack(pg_job_schema(data, i)));
        json_array_append_new(outputs, output);
    }
    finished = finished && write_json(home, job, RESULT, result, error);
    json_decref(result);
    if (finished)
        unlink(path_of(home, job, REQUEST).text);
    for (size_t i = 0; finished && i < inputs; i++)
        unlink(numbered(home, job, "input", i).text);
    return finished;
}

json_t *pg_job_folder_result(const char *home, const struct pg_id *job, struct pg_error *error)
{
    json_t *result = read_json(home, job, RESULT);
    if (!result && pg_job_folder_is_finished(home, job))
        pg_error_set(error, PG_FAILED, "%s is damaged, so the outputs beside it cannot be checked",
                     path_of(home, job, RESULT).text);
    else if (!result)
        pg_error_set(error, PG_FAILED,
                     "the output of job %s is not kept: its `run` wrote it, or it is older than "
                     "the node's --keep-days",
                     pg_id_short(job).text);
    return result;
}

int pg_job_folder_output(const char *home, const struct pg_id *job, const json_t *result,
                         size_t index, struct pg_error *error)
{
    return open_kept(numbered(home, job, "output", index).text,
                     json_array_get(json_object_get(result, "outputs"), index), error);
}

pg_time pg_job_folder_age(const char *home, const struct pg_id *job)
{
    return pg_file_age(path_of(home, job, "").text);
}

void pg_job_folder_list(const char *home, void (*visit)(void *context, const struct pg_id *job),
                        void *context)
{
    char *folder = pg_format("%s/" PG_JOBS_FOLDER, home);
    pg_folder_list_ids(folder, "", visit, context);
    free(folder);
}

/* The request goes first and for good, so that a job that was cancelled is never resumed. */
void pg_job_folder_remove(const char *home, const struct pg_id *job)
{
    const struct path folder = path_of(home, job, "");
    DIR *listing = opendir(folder.text);
    if (!listing)
        return;
    if (unlinkat(dirfd(listing), REQUEST, 0) == 0)
        fsync(dirfd(listing));
    for (const struct dirent *entry; (entry = readdir(listing));)
        unlinkat(dirfd(listing), entry->d_name, 0);
    closedir(listing);
    rmdir(folder.text);
}
