/* A program's file is: the hash of all that follows, the key, the signature's size in four bytes,
 * the signature and the binary. The format's version is part of the key. A variant's file is a line
 * of text, which starts with a version of its own. */
#include "exec/cache.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/text.h"
#include "table/file.h"

#define SUFFIX ".program"
#define TUNED_SUFFIX ".tuned"
#define TUNED_START "version=1 variant="

enum { FORMAT_VERSION = 2, FILE_MAX = 256 << 20, TUNED_MAX = 64 };

struct header {
    struct pg_id checksum, key;
    uint32_t signature_size;
};

static int compare_texts(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

/* In any order, and without those that name this worker's own scratch folder. */
static void add_environment(struct pg_buf *text)
{
    const char *scratch = getenv("TMPDIR");
    PG_VEC(char *) variables = {0};
    for (char **variable = environ; *variable; variable++)
        if (!scratch || !strstr(*variable, scratch))
            PG_PUSH(variables, *variable);
    if (variables.count)
        qsort(variables.items, variables.count, sizeof(char *), compare_texts);
    PG_EACH (variable, variables)
        pg_buf_add(text, *variable, strlen(*variable) + 1);
    free(variables.items);
}

struct pg_id pg_cache_key(const struct pg_program *program, const struct pg_device *device,
                          const char *revision)
{
    struct pg_buf text = {0};
    pg_buf_printf(&text, "%d\n%s\n%s\n%s\n%s\n%s\n", FORMAT_VERSION, PG_VERSION, device->name,
                  device->vendor, device->driver, revision);
    add_environment(&text);
    pg_program_encode(program, &text);
    const struct pg_id key = pg_id_of(text.data, text.size);
    pg_buf_free(&text);
    return key;
}

static struct pg_id checksum_of(const struct pg_buf *file)
{
    return pg_id_of(file->data + PG_ID_SIZE, file->size - PG_ID_SIZE);
}

static bool parse(const struct pg_buf *file, const struct pg_id *key, struct pg_compiled *compiled)
{
    struct header header;
    struct pg_error ignored;
    if (file->size < sizeof header)
        return false;
    memcpy(&header, file->data, sizeof header);
    const struct pg_id checksum = checksum_of(file);
    const struct pg_bytes signature = {file->data + sizeof header, header.signature_size};
    if (!pg_id_equal(&checksum, &header.checksum) || !pg_id_equal(key, &header.key) ||
        signature.size >= file->size - sizeof header ||
        !pg_signature_decode(signature, &compiled->signature, &ignored))
        return false;
    compiled->binary.size = 0;
    pg_buf_add(&compiled->binary, signature.data + signature.size,
               file->size - sizeof header - signature.size);
    return true;
}

static bool read_file(const char *dir, const struct pg_id *key, const char *suffix, size_t limit,
                      struct pg_buf *file)
{
    char *path = pg_format("%s/%s%s", dir, pg_id_hex(key).text, suffix);
    const int fd = open(path, O_RDONLY | O_CLOEXEC);
    free(path);
    if (fd < 0)
        return false;
    const bool read = pg_file_slurp(fd, limit, file);
    close(fd);
    return read;
}

bool pg_cache_load(const char *dir, const struct pg_id *key, struct pg_compiled *compiled)
{
    struct pg_buf file = {0};
    const bool loaded = read_file(dir, key, SUFFIX, FILE_MAX, &file) && parse(&file, key, compiled);
    pg_buf_free(&file);
    return loaded;
}

static void make_room(const char *dir)
{
    DIR *folder = opendir(dir);
    if (!folder)
        return;
    char oldest[sizeof((struct dirent *)0)->d_name] = "";
    time_t oldest_time = 0;
    size_t count = 0;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        struct stat status;
        if (!strstr(entry->d_name, SUFFIX) || fstatat(dirfd(folder), entry->d_name, &status, 0))
            continue;
        if (count++ == 0 || status.st_mtime < oldest_time) {
            snprintf(oldest, sizeof oldest, "%s", entry->d_name);
            oldest_time = status.st_mtime;
        }
    }
    if (count >= PG_CACHE_FILES_MAX) {
        char *tuned = pg_format("%.*s" TUNED_SUFFIX, (int)strcspn(oldest, "."), oldest);
        unlinkat(dirfd(folder), oldest, 0);
        unlinkat(dirfd(folder), tuned, 0);
        free(tuned);
    }
    closedir(folder);
}

/* It follows no link that a worker may have left in the folder. */
static void write_file(const char *dir, const struct pg_id *key, const char *suffix,
                       const struct pg_buf *file)
{
    char *path = pg_format("%s/%s%s", dir, pg_id_hex(key).text, suffix);
    char *draft = pg_format("%s.XXXXXX", path);
    const int fd = mkostemp(draft, O_CLOEXEC);
    if (fd >= 0) {
        if (!pg_file_write(fd, file->data, file->size) || rename(draft, path) != 0)
            unlink(draft);
        close(fd);
    }
    free(draft);
    free(path);
}

void pg_cache_store(const char *dir, const struct pg_id *key, const struct pg_compiled *compiled)
{
    struct header header = {.key = *key};
    struct pg_buf file = {0};
    pg_buf_add(&file, &header, sizeof header);
    pg_signature_encode(&compiled->signature, &file);
    header.signature_size = (uint32_t)(file.size - sizeof header);
    pg_buf_add(&file, compiled->binary.data, compiled->binary.size);
    memcpy(file.data, &header, sizeof header);
    header.checksum = checksum_of(&file);
    memcpy(file.data, &header, sizeof header);

    make_room(dir);
    write_file(dir, key, SUFFIX, &file);
    pg_buf_free(&file);
}

bool pg_cache_load_variant(const char *dir, const struct pg_id *key, uint64_t *variant)
{
    const size_t start = strlen(TUNED_START);
    struct pg_buf file = {0};
    bool loaded = read_file(dir, key, TUNED_SUFFIX, TUNED_MAX, &file) && file.size > start &&
                  memcmp(file.data, TUNED_START, start) == 0 && file.data[--file.size] == '\n';
    loaded = loaded && pg_text_to_count(pg_buf_text(&file) + start, variant);
    pg_buf_free(&file);
    return loaded;
}

void pg_cache_store_variant(const char *dir, const struct pg_id *key, uint64_t variant)
{
    struct pg_buf file = {0};
    pg_buf_printf(&file, TUNED_START "%" PRIu64 "\n", variant);
    write_file(dir, key, TUNED_SUFFIX, &file);
    pg_buf_free(&file);
}
