#include "node/host/request.h"

#include <sodium.h>
#include <unistd.h>

#include "base/alloc.h"
#include "node/host/json.h"

enum { BASE64 = sodium_base64_VARIANT_ORIGINAL };

static size_t count_paths(const struct pg_spec *spec,
                          const char *(*path)(const struct pg_spec *, size_t))
{
    size_t count = 0;
    while (path(spec, count))
        count++;
    return count;
}

size_t pg_request_inputs(const struct pg_request *request)
{
    return count_paths(request->spec, pg_spec_input);
}

static json_t *pack_bytes(const struct pg_buf *bytes)
{
    const size_t size = sodium_base64_encoded_len(bytes->size, BASE64);
    char *text = pg_resize(NULL, size, 1);
    json_t *packed = json_string(sodium_bin2base64(text, size, bytes->data, bytes->size, BASE64));
    free(text);
    return packed;
}

static bool unpack_bytes(const char *text, struct pg_buf *bytes)
{
    const size_t length = strlen(text);
    return sodium_base642bin(pg_buf_reserve(bytes, length), length, text, length, NULL,
                             &bytes->size, NULL, BASE64) == 0 &&
           bytes->size > 0;
}

json_t *pg_request_pack(const struct pg_request *request)
{
    struct pg_buf spec = {0};
    pg_spec_encode(request->spec, &spec);
    json_t *packed =
        json_pack("{ss so so sb sb so sI}", "command", "run", "spec", pack_bytes(&spec), "program",
                  pack_bytes(&request->program), "local", request->local, "remote", request->remote,
                  "device", pg_json_text(request->device), "timeout", (json_int_t)request->timeout);
    const struct pg_terms *terms = &request->terms;
    json_object_update_new(
        packed, json_pack("{so so so}", "scheduler", pg_json_text(terms->scheduler), "peers",
                          pg_json_text(terms->peers), "require", pg_json_text(terms->require)));
    pg_buf_free(&spec);
    return packed;
}

bool pg_request_unpack(const json_t *packed, struct pg_files *files, struct pg_request *request,
                       struct pg_error *error)
{
    *request = (struct pg_request){
        .files = *files,
        .local = json_is_true(json_object_get(packed, "local")),
        .remote = json_is_true(json_object_get(packed, "remote")),
        .device = pg_strdup(json_string_value(json_object_get(packed, "device"))),
        .timeout = pg_json_integer(packed, "timeout")};
    files->count = 0;
    if (!pg_terms_set(&request->terms, pg_json_string(packed, "scheduler"),
                      pg_json_string(packed, "peers"), pg_json_string(packed, "require"), error))
        return false;

    struct pg_buf spec = {0};
    if (unpack_bytes(pg_json_string(packed, "spec"), &spec) &&
        unpack_bytes(pg_json_string(packed, "program"), &request->program))
        request->spec = pg_spec_decode(pg_buf_bytes(&spec), error);
    else
        pg_error_set(error, PG_FAILED, "the request to run a job is malformed");
    pg_buf_free(&spec);

    if (request->spec && request->files.count != pg_request_inputs(request) +
                                                     count_paths(request->spec, pg_spec_output))
        return pg_fail(error, PG_FAILED,
                       "the node did not get all of the job's files; it may have too many open");
    return request->spec != NULL;
}

void pg_files_close(struct pg_files *files)
{
    while (files->count)
        close(files->fds[--files->count]);
}

void pg_request_free(struct pg_request *request)
{
    pg_spec_free(request->spec);
    pg_buf_free(&request->program);
    pg_files_close(&request->files);
    free(request->device);
    *request = (struct pg_request){0};
}
