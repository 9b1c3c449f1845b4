"""Whether the machine is in use: mock services on a private D-Bus, and a real X server."""

import os
import signal

from harness import wait_for, write
from machines import ENDLESS, SLOW, MockDesktop, session, start, until_status

MUTTER = "org.gnome.Mutter.IdleMonitor"
SCREENSAVER = "org.freedesktop.ScreenSaver"
LOGIND = "org.freedesktop.login1"
HOUR_MS = 3_600_000


def test_with_no_desktop_it_works_always_unless_it_is_told_to_wait(lab):
    node = lab.node("server", env={"DISPLAY": "localhost:10.0"})  # as under `ssh -X`
    assert (node.ask("status")["state"], node.ask("status")["policy"]["when"]) == ("idle", "always")
    node.stop()
    status = node.start("--when", "idle").ask("status")
    assert (status["state"], "cannot tell" in status["reason"]) == ("paused", True)

    node.stop()
    node.env["WAYLAND_DISPLAY"] = "wayland-0"
    assert "cannot tell" in node.start().ask("status")["reason"]


def test_mutter_starts_and_stops_the_work_and_sleep_waits_for_it(lab):
    desktop = MockDesktop(lab, MUTTER, LOGIND, mutter_ms=179_000, sessions=[session()])
    submitter = lab.node("submitter", env=lab.no_device)
    donor = lab.node("donor", join=submitter, env={**SLOW, **desktop.env})
    assert "in use, by the word of Mutter" in donor.ask("status")["reason"]
    submitter.spawn("run", *ENDLESS, "-o", os.devnull)

    def until_job(state):
        """Without asking the donor, which would make it look sooner."""
        wait_for(
            lambda: [j for j in submitter.ask("jobs") if j["state"] == state], f"it is {state}"
        )

    desktop.set(mutter_ms=181_000)
    wait_for(lambda: submitter.ask("status")["received"]["rows"], "the donor works")
    desktop.set(mutter_ms=0)
    until_job("waiting")
    assert submitter.sees(donor) == "paused"

    desktop.set(mutter_ms=HOUR_MS)
    wait_for(lambda: desktop.set() == 1, "it asks for notice of sleep")
    desktop.set(sleeping=True)
    wait_for(lambda: desktop.set() == 0, "it lets the machine sleep")
    assert "going to sleep" in donor.ask("status")["reason"]
    desktop.set(sleeping=False)
    until_job("running")

    wait_for(lambda: desktop.set() == 1, "it asks for notice again")
    write(donor.path / "config.xml", "<config><no-donate/></config>")
    donor.call("reload")
    wait_for(lambda: desktop.set() == 0, "it needs none")
    (donor.path / "config.xml").unlink()
    donor.call("reload")
    until_job("running")

    desktop.process.send_signal(signal.SIGSTOP)
    until_status(donor, "paused", "cannot tell")


def test_the_screensaver_is_asked_and_then_its_lock(lab):
    desktop = MockDesktop(lab, SCREENSAVER, locked=False)
    node = lab.node("node", env=desktop.env)
    until_status(node, "paused", "the screen lock")
    desktop.set(locked=True)
    until_status(node, "idle")

    node.stop()
    desktop.set(screensaver_ms=9_000)
    until_status(node.start("--idle-after", 10), "paused", "the screensaver", "10 s")
    desktop.set(screensaver_ms=10_000)
    until_status(node, "idle")


def test_logind_tells_of_a_desktop_that_comes_later_and_of_other_users(lab):
    desktop = MockDesktop(lab, MUTTER, LOGIND, sessions=[session("tty"), session(Class="greeter")])
    node = lab.node("node", env=desktop.env)
    assert until_status(node, "idle")["policy"]["when"] == "always"
    desktop.set(sessions=[session()])
    until_status(node, "paused", "logind")
    desktop.set(sessions=[{"uid": 0, "Type": None}])  # which it cannot describe
    until_status(node, "paused", "cannot tell")
    node.stop()

    desktop = MockDesktop(lab, MUTTER, LOGIND, sessions=[session(IdleHint=True)])
    node.env.update(desktop.env)
    node.start()
    assert until_status(node, "idle")["policy"]["when"] == "idle"

    desktop.set(mutter_ms=HOUR_MS, sessions=[session(Active=False), session("x11", own=False)])
    until_status(node, "paused", "logind")
    desktop.set(sessions=[session(Active=False), session("x11", own=False, LockedHint=True)])
    assert until_status(node, "idle")["idleness_from"] == "Mutter"


def test_a_real_x_server_knows_of_the_mouse_and_may_freeze(lab):
    server = start(lab, "Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-screen", "0", "64x64x8")
    display = {"DISPLAY": f":{server.stdout.readline().strip()}"}
    node = lab.node("node", "--idle-after", 1, env=display)
    assert until_status(node, "idle")["idleness_from"] == "X11"

    def is_stirred():
        start(lab, "xdotool", "mousemove_relative", "1", "1", env={**os.environ, **display}).wait()
        return "in use, by the word of X11" in node.ask("status")["reason"]

    wait_for(is_stirred, "the mouse is noticed")
    until_status(node, "idle")
    server.send_signal(signal.SIGSTOP)
    until_status(node, "paused", "cannot tell")
    node.stop()
    server.send_signal(signal.SIGCONT)
    server.terminate()  # so that it removes its socket
    server.wait()
