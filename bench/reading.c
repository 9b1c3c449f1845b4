/* Reads every column of the CSV file that is given as floats, and prints the seconds that took: by
 * the clock and of the processor, from opening the file to the last value. Detection, the row count
 * and the faults of fresh memory are all included. The columns are then written, one after another,
 * to the second file. The reader has a thread for each processor that this process may use. */
#include <fcntl.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "table/csv.h"
#include "table/file.h"

static double seconds(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static bool read_columns(struct pg_source *source, struct pg_buf *values, struct pg_error *error)
{
    const size_t size = source->rows * sizeof(float);
    uint8_t *to = pg_buf_reserve(values, source->columns * size);
    struct pg_column_read *reads = pg_alloc(source->columns, sizeof *reads);
    for (size_t i = 0; i < source->columns; i++)
        reads[i] = (struct pg_column_read){i, 1, PG_FLOAT, to + i * size, sizeof(float)};
    const bool ok = source->ops->read(source, 0, source->rows, reads, source->columns, error);
    values->size = source->columns * size;
    free(reads);
    return ok;
}

static bool read_file(const char *path, struct pg_buf *values, struct pg_error *error)
{
    const int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return pg_fail_errno(error, PG_FAILED, "cannot read %s", path);
    struct pg_source *source = pg_csv_source(fd, path, NULL, ".", error);
    const bool ok = source && read_columns(source, values, error);
    if (source)
        source->ops->close(source);
    close(fd);
    return ok;
}

static bool write_file(const char *path, const struct pg_buf *values, struct pg_error *error)
{
    const int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    return (fd >= 0 && pg_file_write(fd, values->data, values->size) && close(fd) == 0) ||
           pg_fail_errno(error, PG_FAILED, "cannot write %s", path);
}

int main(int argc, char **argv)
{
    if (argc != 3) {
        fputs("usage: bench_reading TABLE.csv VALUES\n", stderr);
        return PG_BAD_INPUT;
    }
    struct pg_buf values = {0};
    struct pg_error error;
    const double wall = seconds(CLOCK_MONOTONIC), processor = seconds(CLOCK_PROCESS_CPUTIME_ID);
    bool ok = read_file(argv[1], &values, &error);
    printf("%f %f\n", seconds(CLOCK_MONOTONIC) - wall,
           seconds(CLOCK_PROCESS_CPUTIME_ID) - processor);
    ok = ok && write_file(argv[2], &values, &error);
    if (!ok)
        fprintf(stderr, "%s\n", error.text);
    pg_buf_free(&values);
    return ok ? PG_OK : (int)error.status;
}
