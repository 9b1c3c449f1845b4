#include "node/host/owner/desktop.h"

#include <xcb/screensaver.h>

#include "base/alloc.h"
#include "node/host/owner/logind.h"

/* Between searches for a better source, unless the one in use fails or a session changes. */
#define SEARCH_INTERVAL (15 * PG_SECOND)

static const struct pg_bus_object MUTTER = {"org.gnome.Mutter.IdleMonitor",
                                            "/org/gnome/Mutter/IdleMonitor/Core",
                                            "org.gnome.Mutter.IdleMonitor"};
static const struct pg_bus_object SCREENSAVER = {
    "org.freedesktop.ScreenSaver", "/org/freedesktop/ScreenSaver", "org.freedesktop.ScreenSaver"};

struct pg_desktop {
    sd_bus *bus;
    xcb_connection_t *x;
    struct pg_logind logind;
    size_t first_source; /* that is worth asking */
    pg_time search_at;
    bool was_found; /* any source, ever: one that then falls silent is no sign of an empty room */
};

static bool has_value(const char *variable)
{
    const char *value = getenv(variable);
    return value && value[0];
}

/* One with a host's name is another machine's screen, as under `ssh -X`. */
static bool has_local_display(void)
{
    const char *display = getenv("DISPLAY");
    return display && (display[0] == ':' || strncmp(display, "unix:", strlen("unix:")) == 0);
}

static bool ask_mutter(struct pg_desktop *desktop, pg_time *idle)
{
    uint64_t ms = 0;
    const bool answered = pg_bus_ask(desktop->bus, &MUTTER, "GetIdletime", 't', &ms);
    *idle = (pg_time)PG_MIN(ms, UINT32_MAX) * PG_MS;
    return answered;
}

/* KDE's is in milliseconds. A desktop that meant seconds would only seem less idle than it is. */
static bool ask_screensaver(struct pg_desktop *desktop, pg_time *idle)
{
    uint32_t ms = 0;
    const bool answered = pg_bus_ask(desktop->bus, &SCREENSAVER, "GetSessionIdleTime", 'u', &ms);
    *idle = ms * PG_MS;
    return answered;
}

/* Under Wayland the X server sees only the input of its own programs. */
static bool ask_x11(struct pg_desktop *desktop, pg_time *idle)
{
    if (!has_local_display() || has_value("WAYLAND_DISPLAY") ||
        desktop->logind.sessions.own_wayland)
        return false;
    if (!desktop->x)
        desktop->x = xcb_connect(NULL, NULL);
    xcb_screensaver_query_info_reply_t *reply = NULL;
    if (!xcb_connection_has_error(desktop->x)) {
        const xcb_window_t root = xcb_setup_roots_iterator(xcb_get_setup(desktop->x)).data->root;
        reply = xcb_screensaver_query_info_reply(
            desktop->x, xcb_screensaver_query_info(desktop->x, root), NULL);
    }
    if (!reply) {
        xcb_disconnect(desktop->x);
        desktop->x = NULL;
        return false;
    }
    *idle = reply->ms_since_user_input * PG_MS;
    free(reply);
    return true;
}

static bool ask_whether_locked(struct pg_desktop *desktop, pg_time *idle)
{
    int active = 0;
    const bool answered = pg_bus_ask(desktop->bus, &SCREENSAVER, "GetActive", 'b', &active);
    *idle = active ? PG_NEVER : 0;
    return answered;
}

/* The best first. */
static const struct source {
    const char *name;
    bool (*ask)(struct pg_desktop *desktop, pg_time *idle);
    bool is_hint;
} SOURCES[] = {{"Mutter", ask_mutter, false},
               {"the screensaver", ask_screensaver, false},
               {"X11", ask_x11, false},
               {"the screen lock", ask_whether_locked, true}};

static void ask_own_desktop(struct pg_desktop *desktop, bool search,
                            struct pg_desktop_reading *reading)
{
    if (search && !desktop->bus)
        desktop->bus = pg_bus_open(false);
    pg_bus_drain(&desktop->bus);
    size_t next = search ? 0 : desktop->first_source;
    while (next < PG_COUNT(SOURCES) && !SOURCES[next].ask(desktop, &reading->idle))
        next++;
    if (next > desktop->first_source)
        desktop->search_at = 0; /* it may only have been slow */
    desktop->first_source = next;
    if (next < PG_COUNT(SOURCES)) {
        reading->source = SOURCES[next].name;
        reading->is_hint = SOURCES[next].is_hint;
    }
    desktop->was_found |= reading->source != NULL;
}

/* Another user's desktop can be known only by its hints; and so can a machine with none. */
static void add_hints(const struct pg_sessions *sessions, struct pg_desktop_reading *reading)
{
    const bool has_whole_view = sessions->has_desktop || !reading->exists;
    if (!sessions->known || !(sessions->others_in_use || (!reading->source && has_whole_view)))
        return;
    const bool in_use =
        sessions->others_in_use || sessions->own_in_use || sessions->terminal_in_use;
    reading->source = "logind";
    reading->is_hint = true;
    reading->idle = in_use ? 0 : PG_NEVER;
}

struct pg_desktop *pg_desktop_new(void)
{
    return pg_alloc(1, sizeof(struct pg_desktop));
}

struct pg_desktop_reading pg_desktop_look(struct pg_desktop *desktop,
                                          const struct pg_desktop_question *question)
{
    const struct pg_sessions *sessions = &desktop->logind.sessions;
    const bool is_due = question->now >= desktop->search_at;
    if (is_due)
        desktop->search_at = question->now + SEARCH_INTERVAL;
    const bool has_news = pg_logind_look(&desktop->logind, question->wants_idleness, is_due);
    pg_logind_delay_sleep(&desktop->logind, question->has_guests);
    struct pg_desktop_reading reading = {.sleeping = desktop->logind.sleeping};
    if (!question->wants_idleness)
        return reading;

    ask_own_desktop(desktop, is_due || has_news, &reading);
    reading.exists = reading.source || has_local_display() || has_value("WAYLAND_DISPLAY") ||
                     sessions->has_desktop || (!sessions->known && desktop->was_found);
    if (!sessions->known && sessions->has_desktop)
        reading.source = NULL; /* somebody else may have come to the screen */
    add_hints(sessions, &reading);
    return reading;
}

void pg_desktop_free(struct pg_desktop *desktop)
{
    pg_logind_close(&desktop->logind);
    sd_bus_close_unref(desktop->bus);
    xcb_disconnect(desktop->x);
    free(desktop);
}
