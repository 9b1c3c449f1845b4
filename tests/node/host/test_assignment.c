#include "node/host/assignment.h"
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

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(
            a_halted_task_keeps_its_finished_rows_or_if_it_reduces_its_finished_pieces),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
