"""A mock of a desktop's services and of logind, on the bus whose address is the first argument.

It takes the names that follow. Each line of its input is a JSON object that changes its state, and
is answered with the number of sleep inhibitors that are held."""

import json
import os
import select
import sys
from contextlib import suppress

from jeepney import DBusAddress, HeaderFields, MessageType, new_error, new_method_return, new_signal
from jeepney.bus_messages import message_bus
from jeepney.io.blocking import open_dbus_connection

LOGIND = DBusAddress("/org/freedesktop/login1", interface="org.freedesktop.login1.Manager")
SESSION = "/org/freedesktop/login1/session/_"
TYPES = {str: "s", bool: "b", int: "u"}

state = {"sessions": []}
inhibitors = []


def inhibit():
    ours, theirs = os.pipe()
    inhibitors.append(ours)
    return open(theirs, "wb")


def answer(path, interface, method):
    """The signature and value of the reply."""
    match interface, method:
        case "org.gnome.Mutter.IdleMonitor", "GetIdletime" if path.endswith("/IdleMonitor/Core"):
            return "t", state["mutter_ms"]
        case "org.freedesktop.ScreenSaver", "GetSessionIdleTime":
            return "u", state["screensaver_ms"]
        case "org.freedesktop.ScreenSaver", "GetActive":
            return "b", state["locked"]
        case LOGIND.interface, "ListSessions":
            listed = enumerate(state["sessions"])
            return "a(susso)", [(str(i), s["uid"], "user", "", f"{SESSION}{i}") for i, s in listed]
        case LOGIND.interface, "Inhibit":
            return "h", inhibit()
        case "org.freedesktop.DBus.Properties", "GetAll":
            session = state["sessions"][int(path.removeprefix(SESSION))]
            return "a{sv}", {key: (TYPES[type(value)], value) for key, value in session.items()}
    raise KeyError(method)


def serve(bus, call):
    fields = (HeaderFields.path, HeaderFields.interface, HeaderFields.member)
    try:
        signature, value = answer(*(call.header.fields[field] for field in fields))
        bus.send(new_method_return(call, signature, (value,)))
    except LookupError:
        bus.send(new_error(call, "org.freedesktop.DBus.Error.NotSupported"))


def change(bus, news):
    state.update(news)
    if "sessions" in news:
        bus.send(new_signal(LOGIND, "SessionNew", "so", ("0", f"{SESSION}0")))
    if "sleeping" in news:
        bus.send(new_signal(LOGIND, "PrepareForSleep", "b", (news["sleeping"],)))
    print(len(inhibitors) - len(select.select(inhibitors, [], [], 0)[0]), flush=True)


def main():
    bus = open_dbus_connection(sys.argv[1], enable_fds=True)
    for name in sys.argv[2:]:
        bus.send_and_get_reply(message_bus.RequestName(name))
    while True:
        with suppress(TimeoutError):
            while message := bus.receive(timeout=0):
                if message.header.message_type == MessageType.method_call:
                    serve(bus, message)
        if sys.stdin in select.select([sys.stdin, bus.sock], [], [])[0]:
            change(bus, json.loads(sys.stdin.readline()))


if __name__ == "__main__":
    main()
