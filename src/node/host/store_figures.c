#include "node/host/store_figures.h"

#include <endian.h>

#include "base/alloc.h"

/* Three of a standing's are unused, and are written as zeros. */
enum { STANDING_FIGURES = 11, UNUSED_FIGURES = 3, REPUTE_FIGURES = 4 };
enum { MODEL_FIGURES = 2 + 2 * PG_FEATURES * PG_FEATURE_BINS };

_Static_assert(sizeof(struct pg_standing) == (STANDING_FIGURES - UNUSED_FIGURES) * sizeof(double) &&
                   sizeof(struct pg_bayes) == MODEL_FIGURES * sizeof(double),
               "a new figure needs a new version of the database");

static void pack(const double *figures, size_t count, struct pg_buf *out)
{
    for (size_t i = 0; i < count; i++) {
        uint64_t bits;
        memcpy(&bits, &figures[i], sizeof bits);
        bits = htole64(bits);
        pg_buf_add(out, &bits, sizeof bits);
    }
}

static bool unpack(struct pg_bytes bytes, double *figures, size_t count)
{
    if (bytes.size != count * sizeof *figures)
        return false;
    for (size_t i = 0; i < count; i++) {
        uint64_t bits;
        memcpy(&bits, bytes.data + i * sizeof bits, sizeof bits);
        bits = le64toh(bits);
        memcpy(&figures[i], &bits, sizeof bits);
        if (!(figures[i] >= 0 && figures[i] < 0x1p64))
            return false;
    }
    return true;
}

void pg_standing_pack(const struct pg_standing *standing, struct pg_buf *out)
{
    const double figures[STANDING_FIGURES] = {standing->minutes_up,
                                              standing->minutes_down,
                                              (double)standing->failures,
                                              (double)standing->returns,
                                              0,
                                              0,
                                              0,
                                              (double)standing->labelled,
                                              (double)standing->delivered,
                                              (double)standing->bytes_sent,
                                              (double)standing->bytes_received};
    pack(figures, STANDING_FIGURES, out);
}

struct pg_standing pg_standing_unpack(struct pg_bytes bytes)
{
    double figures[STANDING_FIGURES];
    if (!unpack(bytes, figures, STANDING_FIGURES))
        return (struct pg_standing){0};
    return (struct pg_standing){.minutes_up = figures[0],
                                .minutes_down = figures[1],
                                .failures = (uint64_t)figures[2],
                                .returns = (uint64_t)figures[3],
                                .labelled = (uint64_t)figures[7],
                                .delivered = (uint64_t)figures[8],
                                .bytes_sent = (uint64_t)figures[9],
                                .bytes_received = (uint64_t)figures[10]};
}

void pg_repute_pack(const struct pg_repute *repute, struct pg_buf *out)
{
    const struct pg_track *track = &repute->track;
    const double figures[REPUTE_FIGURES] = {(double)repute->passes, (double)track->correct,
                                            (double)track->wrong, (double)track->unfinished};
    pack(figures, REPUTE_FIGURES, out);
}

struct pg_repute pg_repute_unpack(struct pg_bytes bytes)
{
    double figures[REPUTE_FIGURES];
    if (!unpack(bytes, figures, REPUTE_FIGURES))
        return (struct pg_repute){0};
    return (struct pg_repute){
        .passes = (uint64_t)figures[0],
        .track = {(uint64_t)figures[1], (uint64_t)figures[2], (uint64_t)figures[3]}};
}

void pg_model_pack(const struct pg_bayes *model, struct pg_buf *out)
{
    double figures[MODEL_FIGURES];
    memcpy(figures, model, sizeof figures);
    pack(figures, MODEL_FIGURES, out);
}

struct pg_bayes pg_model_unpack(struct pg_bytes bytes)
{
    double figures[MODEL_FIGURES];
    struct pg_bayes model = {0};
    if (unpack(bytes, figures, MODEL_FIGURES))
        memcpy(&model, figures, sizeof model);
    return model;
}
