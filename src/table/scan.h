/* table/scan.h: find a few chosen bytes in text, 64 bytes at a step. */
#ifndef PG_TABLE_SCAN_H
#define PG_TABLE_SCAN_H

#include <stddef.h>
#include <stdint.h>

/* Bytes that must be readable after the text, and spare items after the positions. */
enum { PG_SCAN_SLACK = 64 };

/* From slowest to fastest. All give the same answer. */
enum pg_scan_level { PG_SCAN_PORTABLE, PG_SCAN_SSE2, PG_SCAN_AVX2 };

/* The fastest that this processor has. It has the slower ones too. */
enum pg_scan_level pg_scan_best(void);

/* List the offset of each byte of `text` that is among the four of `set`, in order. `positions`
 * has room for size + PG_SCAN_SLACK. Returns how many there are. */
size_t pg_scan(enum pg_scan_level level, const char *text, uint32_t size, const char set[4],
               uint32_t *positions);

#endif
