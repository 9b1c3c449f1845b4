/* node/core/dealings.h: what the parts behind work.h keep about one peer while the node runs.
 * Zero-initialised means none. It owns nothing while the peer is not online. */
#ifndef PG_NODE_CORE_DEALINGS_H
#define PG_NODE_CORE_DEALINGS_H

#include "base/time.h"

struct pg_dealings {
    struct pg_hire *hires; /* a list: the jobs coordinated here that have asked it for seats */

    /* For its standing, which is in its contact. */
    enum { PG_UNWATCHED, PG_SEEN_UP, PG_SEEN_DOWN } seen;
    pg_time counted_at, stored_at;

    double round_trip;    /* seconds, or 0 if it was never timed */
    pg_time offers_until; /* its devices, when it last said; 0 for no end */
};

#endif
