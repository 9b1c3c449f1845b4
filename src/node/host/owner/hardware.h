/* node/host/owner/hardware.h: the state of the machine and of its donated devices. A look may
 * block. */
#ifndef PG_NODE_HOST_OWNER_HARDWARE_H
#define PG_NODE_HOST_OWNER_HARDWARE_H

#include "base/time.h"
#include "exec/device.h"
#include "node/host/owner/users.h"

struct pg_hardware_question {
    struct pg_device devices[PG_DEVICES_MAX];
    struct pg_users workers[PG_DEVICES_MAX]; /* the node's own, lately */
    uint32_t donated;                        /* a bit for each device that is asked about */
    uint32_t unseen; /* and for each GPU that is not, so that it can power down */
    bool wants_battery, wants_temperature, wants_rivals;
    bool has_guests; /* so it is worth searching more often */
    pg_time now;
};

struct pg_hardware_reading {
    bool on_battery;
    uint32_t unseen; /* as was asked */
    struct pg_device_reading {
        double celsius; /* NAN if it cannot be read, and -INFINITY if the device is powered down */
        char rival[64]; /* another program that is using it, as a clean line; or empty */
    } devices[PG_DEVICES_MAX];
};

struct pg_hardware;

struct pg_hardware *pg_hardware_new(void);
void pg_hardware_look(struct pg_hardware *hardware, const struct pg_hardware_question *question,
                      struct pg_hardware_reading *reading);
void pg_hardware_free(struct pg_hardware *hardware);

#endif
