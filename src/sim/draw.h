/* sim/draw.h: random values, by distribution. */
#ifndef PG_SIM_DRAW_H
#define PG_SIM_DRAW_H

#include <stdbool.h>

#include "base/rng.h"
#include "base/time.h"

/* Uniform in [0, 1). */
double pg_draw_fraction(struct pg_rng *rng);

bool pg_draw_chance(struct pg_rng *rng, double probability);

/* Uniform from `least` to `most`. It takes one number from the generator whatever they are, so
 * changing them disturbs no other draw. */
pg_time pg_draw_time(struct pg_rng *rng, pg_time least, pg_time most);

/* Standard normal. */
double pg_draw_normal(struct pg_rng *rng);

/* The Weibull value for a uniform `u`. With a shape of 1 it is exponential, of mean `scale`. */
double pg_weibull(double scale, double shape, double u);

/* The wait for the next of some events that come independently, `per_hour` on average. */
pg_time pg_draw_wait(struct pg_rng *rng, double per_hour);

#endif
