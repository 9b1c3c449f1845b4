/* base/log.h: messages on standard error. */
#ifndef PG_BASE_LOG_H
#define PG_BASE_LOG_H

/* Write "peergrid: MESSAGE" and a line feed in one piece, cleaned by pg_text_clean().
 * Allocates nothing, and may be called from any thread. */
__attribute__((format(printf, 1, 2))) void pg_log(const char *format, ...);

#endif
