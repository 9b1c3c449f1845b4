/* net/packing.h: whether compressing the next piece of a payload would get it there sooner.
 * It would if the link takes longer over the bytes saved than this machine takes to save them. */
#ifndef PG_NET_PACKING_H
#define PG_NET_PACKING_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Of one direction of one link. Zero-initialised means that nothing is known. Costs are in seconds
 * a byte. */
struct pg_packing {
    double least_link_cost; /* for the caller to set, if it caps the link */
    double link_cost, pack_cost;
    double kept; /* the share of their size that pieces have lately kept */
    unsigned skipped;
    struct {
        uint64_t bytes;
        double waited;
        bool packed;
    } window;
};

/* Ask once for each piece. */
bool pg_packing_pays(struct pg_packing *packing);

/* A piece of `size` bytes was compressed in `seconds`, and went as `sent` bytes. */
void pg_packing_tried(struct pg_packing *packing, size_t size, size_t sent, double seconds);

/* The link has taken `bytes`, and kept the sender waiting for `waited` seconds. */
void pg_packing_sent(struct pg_packing *packing, uint64_t bytes, double waited);

#endif
