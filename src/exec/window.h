/* exec/window.h: the memory of one buffer, alone amid gigabytes that fault when touched.
 *
 * Large data is mapped from its file, except for the two pages that it shares with its neighbours
 * there. Those are private copies, as all of small data is, since copying it is cheaper than
 * mapping it. What the data leaves of its pages is the margin, and holds poison.
 * Functions that fail set errno. */
#ifndef PG_EXEC_WINDOW_H
#define PG_EXEC_WINDOW_H

#include <stdint.h>

#include "table/type.h"

struct pg_window_plan {
    enum pg_type type;
    size_t size;
    int fd;             /* the file that the data belongs to, or -1 for none */
    uint64_t offset;    /* of the data in it */
    bool is_output;     /* writes reach the file, and the data starts undefined; else it is read */
    bool spare_page[2]; /* widen the margin before, or after, by a page */
    bool end_on_guard;  /* where there is a choice, leave no margin after rather than before */
};

/* Zero-initialised means unused. */
struct pg_window {
    uint8_t *data;
    struct pg_window_plan plan;
    uint8_t *reserved, *open; /* all of its addresses, and those that do not fault */
    size_t reserved_size, open_size;
    size_t mapped_from, mapped_size; /* the part of the data that is the file's own pages */
};

size_t pg_page_size(void);

/* The window may be open already: its pages are then used again if they suit. */
bool pg_window_open(struct pg_window *window, const struct pg_window_plan *plan);

/* Write an output's private parts to its file. */
bool pg_window_store(const struct pg_window *window);

/* Let go of the file, and of all but a little memory. */
void pg_window_close(struct pg_window *window);

bool pg_window_margin_is_intact(const struct pg_window *window);

bool pg_window_holds(const struct pg_window *window, const void *address);

#endif
