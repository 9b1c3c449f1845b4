/* c = a * b, all row-major: a is n by inner, and b is inner by width. Every variant adds a cell's
 * products in the same order. */
#include "../lanes.h"

#if PEERGRID_GPU
#include "shared_tiles.h"
#else
#include "packed_panels.h"
#endif
