#include <unistd.h>

#include "folder.h"
#include "node/host/log_file.h"
#include "table/file.h"

enum { LINES = 3, PAYLOAD = 10, LINE_SIZE = 28 + 1 + PAYLOAD };

static const struct pg_id JOB = {{1}};

/* Line i is the letter 'a' + i, with a payload of as many. */
static void append(struct pg_log_file *file, uint8_t letter)
{
    struct pg_error error;
    struct pg_payload *payload = pg_payload_in_memory(PAYLOAD, &error);
    memset(payload->bytes, letter, PAYLOAD);
    assert_ok(pg_log_file_append(file, (struct pg_bytes){&letter, 1}, payload, &error), &error);
    pg_payload_drop(payload);
}

static struct pg_log_file written(void)
{
    struct pg_log_file file = pg_log_file_of(".", &JOB);
    for (size_t i = 0; i < LINES; i++)
        append(&file, (uint8_t)('a' + i));
    return file;
}

static void reopen(struct pg_log_file *file)
{
    pg_log_file_close(file);
    *file = pg_log_file_of(".", &JOB);
    assert_true(pg_log_file_recover(file));
}

/* Whatever can be read is right. */
static size_t readable_lines(const struct pg_log_file *file)
{
    size_t count = 0;
    for (size_t i = 0; i < file->offsets.count; i++) {
        struct pg_buf entry = {0};
        struct pg_payload *payload;
        struct pg_error error;
        uint64_t size, right = 0;
        if (pg_log_file_read(file, i, &entry, &size, &payload, &error)) {
            for (size_t at = 0; at < size; at++)
                right += payload->bytes[at] == 'a' + i;
            assert_true(entry.size == 1 && entry.data[0] == 'a' + i && right == PAYLOAD);
            count++;
        }
        pg_payload_drop(payload);
        pg_buf_free(&entry);
    }
    return count;
}

TEST(a_log_that_is_cut_anywhere_keeps_its_whole_lines_and_can_go_on)
{
    for (size_t size = 0; size <= LINES * LINE_SIZE; size++) {
        struct pg_log_file file = written();
        assert_int_equal(ftruncate(file.fd, (off_t)size), 0);
        reopen(&file);
        assert_int_equal(readable_lines(&file), size / LINE_SIZE);
        append(&file, (uint8_t)('a' + size / LINE_SIZE));
        reopen(&file);
        assert_int_equal(readable_lines(&file), size / LINE_SIZE + 1);
        pg_log_file_close(&file);
    }
}

TEST(a_flipped_bit_costs_its_payload_or_the_rest_of_the_log)
{
    for (size_t at = 0; at < LINES * LINE_SIZE; at++) {
        struct pg_log_file file = written();
        uint8_t byte = 0;
        assert_true(pg_file_read_at(file.fd, &byte, 1, at));
        byte ^= 1;
        assert_true(pg_file_write_at(file.fd, &byte, 1, at));
        reopen(&file);
        const bool in_payload = at % LINE_SIZE >= LINE_SIZE - PAYLOAD;
        assert_int_equal(readable_lines(&file), in_payload ? LINES - 1 : at / LINE_SIZE);
        pg_log_file_close(&file);
    }
}

TEST(a_log_that_is_in_use_is_left_alone)
{
    struct pg_log_file first = written(), second = pg_log_file_of(".", &JOB);
    struct pg_error error;
    assert_false(pg_log_file_recover(&second));
    assert_false(pg_log_file_append(&second, (struct pg_bytes){JOB.bytes, 1}, NULL, &error));
    pg_log_file_remove(&second);
    reopen(&first);
    assert_int_equal(readable_lines(&first), LINES);
    pg_log_file_close(&first);
    pg_log_file_close(&second);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_log_that_is_cut_anywhere_keeps_its_whole_lines_and_can_go_on),
        cmocka_unit_test(a_flipped_bit_costs_its_payload_or_the_rest_of_the_log),
        cmocka_unit_test(a_log_that_is_in_use_is_left_alone),
    };
    return cmocka_run_group_tests(tests, enter_folder, leave_folder);
}
