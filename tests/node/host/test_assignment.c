#include <sys/stat.h>
#include <unistd.h>

#include "node/host/assignment.h"
#include "node/host/pages.h"
#include "support/test.h"

/* Rows 100 to 400 in three pieces, with an int for each row and perhaps a sum for each piece. Every
 * word of the output holds its own place in its section. */
static struct pg_assignment assignment_of(bool reduces)
{
    uint64_t ends[] = {200, 300, 400};
    const struct pg_launch launch = {
        .rows = 1000,
        .args = {{.role = PG_ROLE_OUT, .element = {PG_INT, 1}, .count = 1},
                 {.role = reduces ? PG_ROLE_REDUCE : PG_ROLE_OUT,
                  .element = {PG_INT, 1},
                  .count = 1}},
        .count = 2};
    struct pg_action run = {.launch = pg_memdup(&launch, sizeof launch),
                            .task = pg_task_copy(&(struct pg_task){100, ends, 3, false}),
                            .rows = {100, 400}};
    struct pg_assignment assignment;
    struct pg_layout layout;
    struct pg_error error;
    assert_ok(pg_assignment_open(&assignment, &run, &error), &error);
    pg_task_layout(&assignment.task, &launch, &layout);
    for (size_t arg = 0; arg < 2; arg++)
        for (int32_t i = 0; i < (int32_t)(layout.out[arg].size / 4); i++)
            memcpy(assignment.output->bytes + layout.out[arg].offset + (size_t)i * 4, &i, 4);
    return assignment;
}

static void assert_cut(bool reduces, uint64_t reached, uint64_t end, int32_t last_word)
{
    struct pg_assignment assignment = assignment_of(reduces);
    assert_int_equal(pg_assignment_cut(&assignment, reached), end);
    const uint64_t first_size = (end - 100) * 4;
    const uint64_t second_at =
        (first_size + PG_SECTION_ALIGN - 1) / PG_SECTION_ALIGN * PG_SECTION_ALIGN;
    int32_t word = -1;
    if (assignment.output) {
        assert_int_equal(assignment.output->size, second_at + ((uint64_t)last_word + 1) * 4);
        memcpy(&word, assignment.output->bytes + assignment.output->size - 4, 4);
    }
    assert_int_equal(word, last_word);
    pg_assignment_clear(&assignment);
}

TEST(a_halted_task_keeps_its_finished_rows_or_if_it_reduces_its_finished_pieces)
{
    assert_cut(false, 357, 357, 256);
    assert_cut(false, 400, 400, 299);
    assert_cut(false, 100, 100, -1);
    assert_cut(true, 357, 300, 1);
    assert_cut(true, 199, 100, -1);
}

/* Whether a payload's memory goes to the next one, after a worker has had it. */
static bool is_used_again(bool is_trusted)
{
    struct pg_error error;
    struct stat before, after;
    pg_pages_keep_spares(true);
    struct pg_assignment assignment = {.output = pg_payload_shared(1 << 20, &error)};
    const int workers_copy = dup(assignment.output->fd);
    pg_assignment_take_back(&assignment, &(struct pg_trays){0}, is_trusted);
    pg_assignment_clear(&assignment);

    struct pg_payload *next = pg_payload_shared(1 << 20, &error);
    assert_int_equal(fstat(workers_copy, &before), 0);
    assert_int_equal(fstat(next->fd, &after), 0);
    close(workers_copy);
    pg_payload_drop(next);
    pg_pages_keep_spares(false);
    return before.st_ino == after.st_ino;
}

TEST(memory_that_a_guests_worker_has_had_is_never_used_again)
{
    assert_true(is_used_again(true));
    assert_false(is_used_again(false));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(
            a_halted_task_keeps_its_finished_rows_or_if_it_reduces_its_finished_pieces),
        cmocka_unit_test(memory_that_a_guests_worker_has_had_is_never_used_again),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
