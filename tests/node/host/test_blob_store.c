#include "folder.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "node/host/blob_store.h"
#include "table/file.h"

#define BLOBS "blobs/v1"

static struct pg_blob_store *open_store(void)
{
    struct pg_error error;
    struct pg_blob_store *store = pg_blob_store_open(".", &error);
    assert_ok(store != NULL, &error);
    return store;
}

static struct pg_payload *receive(struct pg_blob_store *store, const char *text)
{
    struct pg_error error;
    struct pg_payload *payload = pg_blob_store_begin(store, strlen(text), &error);
    assert_non_null(payload);
    const size_t size = strlen(text), half = size / 2;
    pg_payload_receive(payload, 0, (struct pg_bytes){(const uint8_t *)text, half});
    pg_payload_receive(payload, half, (struct pg_bytes){(const uint8_t *)text + half, size - half});
    return payload;
}

static struct pg_id add(struct pg_blob_store *store, const char *text)
{
    const struct pg_id id = pg_id_of(text, strlen(text));
    struct pg_payload *payload = receive(store, text);
    struct pg_error error;
    assert_ok(pg_blob_store_commit(store, payload, &id, &error) == PG_BLOB_STORED, &error);
    pg_payload_drop(payload);
    return id;
}

static void assert_holds(const struct pg_payload *payload, const char *text)
{
    char *read = pg_alloc(strlen(text) + 1, 1);
    assert_int_equal(payload->size, strlen(text));
    assert_true(pg_file_read_at(payload->fd, read, strlen(text), 0));
    assert_int_equal(strcmp(read, text), 0);
    free(read);
}

static void assert_stored(struct pg_blob_store *store, const char *text)
{
    const struct pg_id id = pg_id_of(text, strlen(text));
    struct pg_error error;
    struct pg_payload *payload = pg_blob_store_get(store, &id, &error);
    assert_non_null(payload);
    assert_holds(payload, text);
    assert_int_equal(write(payload->fd, "x", 1), -1);
    pg_payload_drop(payload);
}

TEST(blobs_of_any_size_outlive_the_store)
{
    char *large = pg_format("%0700001d", 5);
    const char *texts[] = {"", "kernel", large};
    struct pg_blob_store *store = open_store();
    for (size_t i = 0; i < PG_COUNT(texts); i++)
        add(store, texts[i]);
    pg_blob_store_close(store);

    store = open_store();
    for (size_t i = 0; i < PG_COUNT(texts); i++)
        assert_stored(store, texts[i]);
    assert_int_equal(count_files(BLOBS), 3);
    pg_blob_store_close(store);
    free(large);
}

TEST(wrong_or_unwritten_bytes_never_get_a_name)
{
    struct pg_blob_store *store = open_store();
    const struct pg_id id = pg_id_of("right", 5);
    struct pg_payload *wrong = receive(store, "wrong"), *unwritten = receive(store, "right");
    struct pg_error error;
    assert_int_equal(pg_blob_store_commit(store, wrong, &id, &error), PG_BLOB_WRONG);
    assert_contains(error.text, "do not match");

    unwritten->write_errno = ENOSPC;
    assert_int_equal(pg_blob_store_commit(store, unwritten, &id, &error), PG_BLOB_DISK_FAILED);
    assert_contains(error.text, "No space left");

    wrong->size++;
    assert_int_equal(pg_blob_store_commit(store, wrong, &id, &error), PG_BLOB_DISK_FAILED);
    pg_payload_drop(wrong);
    pg_payload_drop(unwritten);
    assert_int_equal(count_files(BLOBS), 0);
    pg_blob_store_close(store);
}

/* What pg_file_temporary() makes where there is no O_TMPFILE. */
TEST(a_file_that_cannot_be_linked_is_copied)
{
    struct pg_blob_store *store = open_store();
    write_text("unlinked", "table");
    struct pg_payload *payload = pg_payload_in_file(open("unlinked", O_RDWR | O_CLOEXEC), 5);
    assert_int_equal(unlink("unlinked"), 0);
    const struct pg_id id = pg_id_of("table", 5);
    struct pg_error error;
    assert_ok(pg_blob_store_commit(store, payload, &id, &error) == PG_BLOB_STORED, &error);
    assert_stored(store, "table");
    assert_int_equal(count_files(BLOBS), 1);
    pg_payload_drop(payload);
    pg_blob_store_close(store);
}

TEST(a_blob_can_be_replaced_and_removed_while_it_is_open)
{
    struct pg_blob_store *store = open_store();
    const struct pg_id id = add(store, "kernel");
    struct pg_error error;
    struct pg_payload *payload = pg_blob_store_get(store, &id, &error);
    add(store, "kernel");
    pg_blob_store_remove(store, &id);
    pg_blob_store_remove(store, &id);
    assert_holds(payload, "kernel");
    assert_null(pg_blob_store_get(store, &id, &error));
    assert_contains(error.text, pg_id_hex(&id).text);
    pg_payload_drop(payload);
    pg_blob_store_close(store);
}

static void note_size(void *sizes, const struct pg_id *id, uint64_t size)
{
    const struct pg_id expected = pg_id_of("abcdef", size);
    assert_true(pg_id_equal(id, &expected));
    pg_buf_printf(sizes, "%d ", (int)size);
}

TEST(the_list_is_oldest_first_and_holds_only_blobs)
{
    const char *texts[] = {"ab", "abcdef", "a", "abcd"};
    struct pg_blob_store *store = open_store();
    for (size_t i = 0; i < PG_COUNT(texts); i++) {
        const struct pg_id id = add(store, texts[i]);
        const struct timespec written = {.tv_sec = 1000 - (time_t)i};
        char *path = pg_format(BLOBS "/%s", pg_id_hex(&id).text);
        assert_int_equal(utimensat(AT_FDCWD, path, (struct timespec[]){written, written}, 0), 0);
        free(path);
    }
    pg_blob_store_close(store);
    write_text(BLOBS "/.peergrid-17", "left by a crash");
    write_text(BLOBS "/notes.txt", "somebody else's");

    store = open_store();
    struct pg_buf sizes = {0};
    struct pg_error error;
    assert_ok(pg_blob_store_list(store, note_size, &sizes, &error), &error);
    assert_string_equal(pg_buf_text(&sizes), "4 1 6 2 ");
    assert_int_equal(count_files(BLOBS), 5);
    assert_text(BLOBS "/notes.txt", "somebody else's");
    pg_buf_free(&sizes);
    pg_blob_store_close(store);
}

int main(void)
{
#define WITH_FIXTURE(test) cmocka_unit_test_setup_teardown(test, enter_folder, leave_folder)
    const struct CMUnitTest tests[] = {
        WITH_FIXTURE(blobs_of_any_size_outlive_the_store),
        WITH_FIXTURE(wrong_or_unwritten_bytes_never_get_a_name),
        WITH_FIXTURE(a_file_that_cannot_be_linked_is_copied),
        WITH_FIXTURE(a_blob_can_be_replaced_and_removed_while_it_is_open),
        WITH_FIXTURE(the_list_is_oldest_first_and_holds_only_blobs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
