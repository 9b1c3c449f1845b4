#include "node/host/owner/bus.h"

#include "base/time.h"

#define CALL_LIMIT (500 * PG_MS)

sd_bus *pg_bus_open(bool of_system)
{
    sd_bus *bus = NULL;
    return (of_system ? sd_bus_open_system(&bus) : sd_bus_open_user(&bus)) >= 0 ? bus : NULL;
}

void pg_bus_drain(sd_bus **bus)
{
    int status = 0;
    while (*bus && (status = sd_bus_process(*bus, NULL)) > 0)
        continue;
    if (status < 0)
        *bus = sd_bus_close_unref(*bus);
}

sd_bus_message *pg_bus_call(sd_bus *bus, const struct pg_bus_object *object, const char *method,
                            const char *const *words)
{
    sd_bus_message *call = NULL, *reply = NULL;
    if (!bus || sd_bus_message_new_method_call(bus, &call, object->service, object->path,
                                               object->interface, method) < 0)
        return NULL;
    int status = sd_bus_message_set_auto_start(call, false);
    for (; words && *words && status >= 0; words++)
        status = sd_bus_message_append_basic(call, 's', *words);
    if (status >= 0)
        sd_bus_call(bus, call, CALL_LIMIT, NULL, &reply);
    sd_bus_message_unref(call);
    return reply;
}

bool pg_bus_ask(sd_bus *bus, const struct pg_bus_object *object, const char *method, char type,
                void *value)
{
    sd_bus_message *reply = pg_bus_call(bus, object, method, NULL);
    const bool answered = reply && sd_bus_message_read_basic(reply, type, value) > 0;
    sd_bus_message_unref(reply);
    return answered;
}
