#include "node/host/owner/logind.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#define SERVICE "org.freedesktop.login1"
#define PROPERTIES "org.freedesktop.DBus.Properties"

static const struct pg_bus_object MANAGER = {SERVICE, "/org/freedesktop/login1",
                                             SERVICE ".Manager"};

struct session {
    const char *type, *class;
    int active, idle, locked;
};

static int on_signal(sd_bus_message *signal, void *context, sd_bus_error *error)
{
    (void)error;
    struct pg_logind *logind = context;
    int sleeping = 0;
    if (sd_bus_message_is_signal(signal, MANAGER.interface, "PrepareForSleep") > 0 &&
        sd_bus_message_read_basic(signal, 'b', &sleeping) > 0)
        logind->sleeping = sleeping;
    logind->is_stale = true;
    return 0;
}

static int read_property(sd_bus_message *reply, const char *name, struct session *session)
{
    if (strcmp(name, "Type") == 0)
        return sd_bus_message_read(reply, "v", "s", &session->type);
    if (strcmp(name, "Class") == 0)
        return sd_bus_message_read(reply, "v", "s", &session->class);
    if (strcmp(name, "Active") == 0)
        return sd_bus_message_read(reply, "v", "b", &session->active);
    if (strcmp(name, "IdleHint") == 0)
        return sd_bus_message_read(reply, "v", "b", &session->idle);
    if (strcmp(name, "LockedHint") == 0)
        return sd_bus_message_read(reply, "v", "b", &session->locked);
    return sd_bus_message_skip(reply, "v");
}

static void count(struct pg_sessions *sessions, const struct session *session, bool is_own)
{
    const bool in_use = !session->idle && !session->locked;
    if (strncmp(session->class, "user", strlen("user")) != 0)
        return;
    if (strcmp(session->type, "x11") != 0 && strcmp(session->type, "wayland") != 0) {
        sessions->terminal_in_use |= in_use && strcmp(session->type, "tty") == 0;
        return;
    }
    sessions->has_desktop = true;
    sessions->own_wayland |= is_own && strcmp(session->type, "wayland") == 0;
    *(is_own ? &sessions->own_in_use : &sessions->others_in_use) |= session->active && in_use;
}

static bool read_session(sd_bus *bus, const char *path, bool is_own, struct pg_sessions *sessions)
{
    static const char *const interface[] = {SERVICE ".Session", NULL};
    sd_bus_message *reply =
        pg_bus_call(bus, &(struct pg_bus_object){SERVICE, path, PROPERTIES}, "GetAll", interface);
    struct session session = {.type = "", .class = ""};
    const char *name = NULL;
    bool good = reply && sd_bus_message_enter_container(reply, 'a', "{sv}") > 0;
    while (good && sd_bus_message_enter_container(reply, 'e', "sv") > 0)
        good = sd_bus_message_read_basic(reply, 's', &name) > 0 &&
               read_property(reply, name, &session) >= 0 &&
               sd_bus_message_exit_container(reply) >= 0;
    count(sessions, &session, is_own);
    sd_bus_message_unref(reply);
    return good;
}

static struct pg_sessions read_sessions(sd_bus *bus)
{
    sd_bus_message *reply = pg_bus_call(bus, &MANAGER, "ListSessions", NULL);
    struct pg_sessions sessions = {
        .known = reply && sd_bus_message_enter_container(reply, 'a', "(susso)") > 0};
    const char *path = NULL;
    uint32_t user = 0;
    while (sessions.known &&
           sd_bus_message_read(reply, "(susso)", NULL, &user, NULL, NULL, &path) > 0)
        sessions.known = read_session(bus, path, user == getuid(), &sessions);
    sd_bus_message_unref(reply);
    return sessions;
}

bool pg_logind_look(struct pg_logind *logind, bool wants_sessions, bool thorough)
{
    if (!logind->bus && thorough && (logind->bus = pg_bus_open(true)))
        sd_bus_match_signal_async(logind->bus, NULL, SERVICE, NULL, NULL, NULL, on_signal, NULL,
                                  logind);
    pg_bus_drain(&logind->bus);
    if (!logind->bus) {
        logind->sleeping = logind->sessions.known = false;
        return false;
    }
    if (!wants_sessions || !(logind->is_stale || thorough))
        return false;
    struct pg_sessions sessions = read_sessions(logind->bus);
    if (!sessions.known && logind->sessions.known) /* one may have ended since it was listed */
        sessions = read_sessions(logind->bus);
    sessions.has_desktop |= !sessions.known && logind->sessions.has_desktop;
    logind->sessions = sessions;
    logind->is_stale = !sessions.known && sessions.has_desktop;
    return true;
}

void pg_logind_delay_sleep(struct pg_logind *logind, bool delay)
{
    static const char *const words[] = {"sleep", "peergrid", "Handing back finished rows", "delay",
                                        NULL};
    if (delay == logind->holds_lock)
        return;
    logind->holds_lock = delay;
    if (!delay) {
        if (logind->lock >= 0)
            close(logind->lock);
        return;
    }
    sd_bus_message *reply = pg_bus_call(logind->bus, &MANAGER, "Inhibit", words);
    int lent = -1;
    const bool given = reply && sd_bus_message_read_basic(reply, 'h', &lent) > 0;
    logind->lock = given ? fcntl(lent, F_DUPFD_CLOEXEC, 0) : -1;
    sd_bus_message_unref(reply);
}

void pg_logind_close(struct pg_logind *logind)
{
    pg_logind_delay_sleep(logind, false);
    sd_bus_close_unref(logind->bus);
}
