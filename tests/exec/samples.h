/* exec/samples.h: awkwardly written kernels that between them use every role.
 * Each function checks one task against the host's own arithmetic, then `rounds` random splits
 * against that task, then that the split check passes; and that the driver never says a word. */
#ifndef PG_TESTS_EXEC_SAMPLES_H
#define PG_TESTS_EXEC_SAMPLES_H

#include <stdint.h>

void sample_rows(uint64_t rows, int rounds);
void sample_groups(uint64_t groups, int rounds);
void sample_grid(uint64_t rows, uint64_t columns, int rounds);

#endif
