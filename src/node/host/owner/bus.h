/* node/host/owner/bus.h: calls on D-Bus that wait only briefly, and start no service. */
#ifndef PG_NODE_HOST_OWNER_BUS_H
#define PG_NODE_HOST_OWNER_BUS_H

#include <stdbool.h>
#include <systemd/sd-bus.h>

struct pg_bus_object {
    const char *service, *path, *interface;
};

/* The user's session bus, or the system's. NULL if it cannot be had. */
sd_bus *pg_bus_open(bool of_system);

/* Handle what has arrived. If the connection is lost, `*bus` becomes NULL. */
void pg_bus_drain(sd_bus **bus);

/* `words` are its arguments, all strings, ended by NULL; or NULL. Returns the reply for the caller
 * to unreference, or NULL. Accepts a NULL bus. */
sd_bus_message *pg_bus_call(sd_bus *bus, const struct pg_bus_object *object, const char *method,
                            const char *const *words);

/* Call a method with no arguments that returns one number, of this D-Bus type. */
bool pg_bus_ask(sd_bus *bus, const struct pg_bus_object *object, const char *method, char type,
                void *value);

#endif
