/* table/texts.h: the cells of a pg_texts as spans. */
#ifndef PG_TABLE_TEXTS_H
#define PG_TABLE_TEXTS_H

#include "table/source.h"
#include "table/span.h"

static inline struct pg_span pg_texts_at(const struct pg_texts *texts, uint64_t row)
{
    const char *bytes = texts->bytes.data ? (const char *)texts->bytes.data : "";
    return (struct pg_span){bytes + (row ? texts->ends.items[row - 1] : 0),
                            bytes + texts->ends.items[row]};
}

#endif
