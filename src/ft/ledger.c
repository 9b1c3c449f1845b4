#include "ft/ledger.h"

static void fold(struct pg_ledger *ledger, size_t index)
{
    const struct pg_line *line = &ledger->lines.items[index];
    if (line->damaged || line->kind < PG_ENTRY_INPUT)
        return;
    pg_ranges_add(&ledger->covered, line->rows);
    if (line->kind == PG_ENTRY_RESULT)
        pg_ranges_add(&ledger->results, line->rows);
    else
        PG_PUSH(ledger->inputs, index);
}

void pg_ledger_add(struct pg_ledger *ledger, struct pg_line line)
{
    PG_PUSH(ledger->lines, line);
    fold(ledger, ledger->lines.count - 1);
}

bool pg_ledger_lacks(const struct pg_ledger *ledger, enum pg_entry_kind kind, struct pg_range rows)
{
    return !pg_ranges_cover(kind == PG_ENTRY_RESULT ? &ledger->results : &ledger->covered, rows);
}

void pg_ledger_strike(struct pg_ledger *ledger, size_t first, size_t end)
{
    ledger->inputs.count = 0;
    pg_ranges_clear(&ledger->results);
    pg_ranges_clear(&ledger->covered);
    for (size_t i = 0; i < ledger->lines.count; i++) {
        ledger->lines.items[i].damaged |= i >= first && i < end;
        fold(ledger, i);
    }
}

bool pg_ledger_find_input(const struct pg_ledger *ledger, uint64_t row, size_t *line)
{
    uint64_t reach = row;
    PG_EACH (input, ledger->inputs) {
        const struct pg_range rows = ledger->lines.items[*input].rows;
        if (rows.first <= row && rows.end > reach) {
            reach = rows.end;
            *line = *input;
        }
    }
    return reach > row;
}

void pg_ledger_free(struct pg_ledger *ledger)
{
    free(ledger->lines.items);
    free(ledger->inputs.items);
    free(ledger->results.items);
    free(ledger->covered.items);
}
