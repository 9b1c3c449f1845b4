#include "sim/draw.h"

#include <math.h>

#define LONGEST_WAIT 1e18 /* longer than any run, but it can be added to a time */

double pg_draw_fraction(struct pg_rng *rng)
{
    return (double)(pg_rng_next(rng) >> 11) * 0x1p-53;
}

bool pg_draw_chance(struct pg_rng *rng, double probability)
{
    return pg_draw_fraction(rng) < probability;
}

pg_time pg_draw_time(struct pg_rng *rng, pg_time least, pg_time most)
{
    return least + (pg_time)(pg_draw_fraction(rng) * (double)(most - least + 1));
}

pg_time pg_draw_wait(struct pg_rng *rng, double per_hour)
{
    const double hours = -log(1 - pg_draw_fraction(rng)) / per_hour;
    return (pg_time)fmin(hours * 3600 * PG_SECOND, LONGEST_WAIT);
}

double pg_draw_normal(struct pg_rng *rng)
{
    const double radius = sqrt(-2 * log1p(-pg_draw_fraction(rng)));
    return radius * cos(2 * M_PI * pg_draw_fraction(rng));
}

double pg_weibull(double scale, double shape, double u)
{
    return scale * pow(-log1p(-u), 1 / shape);
}
