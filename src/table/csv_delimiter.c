/* Which delimiter? The one that gives most records the same number of cells, and then the one that
 * leaves most cells numbers. Spaces are tried last, because ordinary text is full of them. */
#include "table/csv_sample.h"

#include "table/numeral.h"

/* Splits nothing in a column of numbers. */
#define NO_DELIMITER ';'

/* Among the records of the usual width. */
static double share_of_numbers(struct pg_csv_sample *sample, char delimiter)
{
    pg_csv_sample_split(sample, delimiter);
    size_t numbers = 0;
    PG_EACH (record, sample->records)
        if (record->cells == sample->width)
            numbers += pg_csv_sample_tally(sample, record).of[PG_CSV_NUMBER];
    return numbers ? (double)numbers / (double)(sample->agreeing * sample->width) : 0;
}

/* The best of the delimiters that are one character, or 0 if none makes columns. */
static bool choose_character(struct pg_csv_sample *sample, char *best, struct pg_error *error)
{
    size_t most = 0;
    char rival = *best = 0;
    for (const char *candidate = "\t;|,"; *candidate; candidate++) {
        if (!pg_span_has(sample->text, *candidate))
            continue;
        if (sample->delimiter != *candidate)
            pg_csv_sample_split(sample, *candidate);
        const size_t agreeing = sample->agreeing;
        if (sample->width < 2 || agreeing < most)
            continue;
        const double lead = agreeing > most ? 1
                                            : share_of_numbers(sample, *candidate) -
                                                  share_of_numbers(sample, *best);
        if (lead > 0) {
            *best = *candidate;
            most = agreeing;
            rival = 0;
        } else if (lead == 0 && *best != '\t') { /* a tab is hardly ever part of a cell */
            rival = *candidate;
        }
    }
    return !rival || pg_fail(error, PG_BAD_INPUT,
                             "%s can be read two ways: its cells may be separated by '%c' or by "
                             "'%c'; say which with --delimiter",
                             sample->name, *best, rival);
}

/* Whether every comma in the text is inside a number, once it is split by `delimiter`. */
static bool commas_are_marks(struct pg_csv_sample *sample, char delimiter)
{
    pg_csv_sample_split(sample, delimiter);
    PG_EACH (record, sample->records) {
        struct pg_csv_cells cells = pg_csv_sample_cells(sample, record);
        for (struct pg_span cell; pg_csv_next_cell(&cells, &cell);)
            if (pg_span_has(cell, ',') && !pg_numeral_readings(pg_csv_value(cell)))
                return false;
    }
    return true;
}

/* Whether a lone name stands above the first line that has a comma. */
static bool starts_as_named_column(const struct pg_csv_sample *sample)
{
    bool named = false;
    for (size_t i = 0; i < sample->records.count; i++) {
        const struct pg_csv_record *record = &sample->records.items[i];
        if (record->cells > 1)
            return named;
        const struct pg_span cell = pg_csv_sample_first_cell(sample, record);
        named |= pg_csv_sample_kind(sample, cell) == PG_CSV_TEXT;
    }
    return false;
}

/* Commas that seem to make columns may be decimal marks: in one column, or in aligned ones. */
static char second_guess_commas(struct pg_csv_sample *sample)
{
    const size_t agreeing = sample->agreeing;
    const bool may_be_one = sample->settings->decimal == ',' || starts_as_named_column(sample);
    if (pg_span_has(sample->text, ' ') && commas_are_marks(sample, PG_CSV_ALIGNED) &&
        sample->width > 1 && sample->agreeing >= agreeing)
        return PG_CSV_ALIGNED;
    return may_be_one && commas_are_marks(sample, NO_DELIMITER) ? NO_DELIMITER : ',';
}

static char choose_without_character(struct pg_csv_sample *sample)
{
    if ((pg_span_has(sample->text, ' ') || pg_span_has(sample->text, '\t')) &&
        share_of_numbers(sample, PG_CSV_ALIGNED) > 0 && sample->width > 1)
        return PG_CSV_ALIGNED;
    /* One column. A comma in it makes a ragged row, unless the user has said what it means. */
    return sample->settings->decimal && commas_are_marks(sample, NO_DELIMITER) ? NO_DELIMITER : ',';
}

static void settle(struct pg_csv_sample *sample, char delimiter)
{
    if (sample->delimiter != delimiter)
        pg_csv_sample_split(sample, delimiter);
}

bool pg_csv_choose_delimiter(struct pg_csv_sample *sample, struct pg_error *error)
{
    char best;
    if (!choose_character(sample, &best, error))
        return false;
    if (best == ',') {
        settle(sample, best);
        best = second_guess_commas(sample);
    } else if (!best) {
        best = choose_without_character(sample);
    }
    settle(sample, best);
    return true;
}
