/* sim/trace.h: a real node's observations, as a scenario that replays them. No I/O. */
#ifndef PG_SIM_TRACE_H
#define PG_SIM_TRACE_H

#include "base/buf.h"
#include "node/core/report.h"

enum { PG_TRACE_FILES = 4 };

/* The scenario comes first. */
extern const char *const PG_TRACE_NAMES[PG_TRACE_FILES];

/* Append each file's text. At least one of the tasks was accepted. */
void pg_trace_export(const struct pg_observation *observations, size_t count,
                     struct pg_buf texts[PG_TRACE_FILES]);

#endif
