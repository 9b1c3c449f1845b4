"""An owner's controls: pause, settings, and who is allowed."""

import json
import os
import signal
import subprocess

import pytest

from harness import KERNELS, finish, rows_by_peer, wait_for, write
from machines import ENDLESS, SLOW, children, until_status


def rows_done(submitter):
    return sum(job["rows_done"] for job in submitter.ask("jobs") if job["state"] != "done")


def reload(home, text):
    write(home.path / "config.xml", text)
    told = home.read_log().count("the settings")
    home.node.send_signal(signal.SIGHUP)
    wait_for(lambda: home.read_log().count("the settings") > told, "it has read them")
    return home.ask("status")


def test_pause_hands_back_every_finished_row_and_lasts_until_resume(lab, tmp_path):
    rows = 100_000
    table = write(tmp_path / "in.csv", "x,y\n" + "".join(f"{i % 977},{i}\n" for i in range(rows)))
    job = (KERNELS / "dawdle_near.cl", table, "--halo", 1)
    submitter = lab.node("submitter", env=lab.no_device)
    donor = lab.node("donor", join=submitter, env=SLOW)
    output, report_file = tmp_path / "out.csv", tmp_path / "report.json"
    command = submitter.spawn(
        "run", *job, "--task-rows", rows, "-o", output, "--report", report_file
    )
    wait_for(lambda: rows_done(submitter), "the donor has returned rows")

    (worker,) = children(donor)
    for thread in os.listdir(f"/proc/{worker}/task"):
        assert os.sched_getscheduler(int(thread)) == os.SCHED_IDLE
    assert subprocess.check_output(["ionice", "-p", str(worker)]).strip() == b"idle"

    assert "peergrid resume" in donor.call("pause").out
    submitter.wait_until_sees(donor, "paused")
    wait_for(lambda: submitter.ask("jobs")[0]["state"] == "waiting", "the seat has ended")
    given = donor.ask("status")["given"]["rows"]
    assert given == rows_done(submitter) == submitter.ask("status")["received"]["rows"]
    wait_for(lambda: donor.ask("status")["workers"] == 0, "the device's memory is freed")
    assert submitter.ask("peers")[0]["failures"] == 0

    donor.stop()
    donor.env["POCL_EXTRA_BUILD_FLAGS"] = ""
    status = donor.start(listen=donor.address).ask("status")
    assert (status["state"], status["paused"], status["given"]["rows"]) == ("paused", True, given)
    expected = donor.run(*job, "--local").out  # its owner is not kept waiting
    assert os.sched_getscheduler(children(donor)[0]) == os.sched_getscheduler(0)

    donor.call("resume")
    finish(command)
    assert output.read_text() == expected
    assert rows_by_peer(json.loads(report_file.read_text())) == {"donor": rows}
    assert donor.ask("status")["given"]["rows"] == rows  # so none was computed twice
    assert f"given     {rows} rows" in donor.call("status").out


def test_settings_come_from_the_file_and_then_the_flags_and_are_read_again(lab):
    home = lab.home("donor")
    write(
        home.path / "config.xml",
        '<config share="40%"><max-temperature> 70 </max-temperature></config>',
    )
    status = home.start("--max-disk", "2M").ask("status")
    assert (status["policy"]["share"], status["policy"]["when"]) == (40, "always")
    assert (status["state"], "cannot read the temperature" in status["reason"]) == ("paused", True)

    policy = reload(
        home, '<config version="1" max-disk="9G" max-upload="1M"><on-battery/></config>'
    )
    assert policy["state"] == "idle"
    keys = ("share", "max_disk", "max_upload", "on_battery")
    assert [policy["policy"][key] for key in keys] == [100, 2 << 20, 1 << 20, True]

    status = reload(home, "<config>\n<share>300</share></config>")
    assert "config.xml:2: --share 300" in status["config_error"]
    assert status["policy"] == policy["policy"]
    assert "the earlier settings hold" in home.call("status").out

    write(home.path / "config.xml", "<config><device>nosuch</device></config>")
    home.call("reload", status=2).says("--device nosuch")
    assert home.ask("status")["state"] == "idle"

    status = reload(home, '<config no-donate="true" keep-days="1"/>')
    assert (status["state"], status["config_error"]) == ("not-donating", None)
    assert "at the next start" in home.read_log()
    reload(home, "<config/>")
    until_status(home, "idle")


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("", "config.xml:1: there is no <config>"),
        ("<job/>", "must be <config>"),
        ("<!DOCTYPE x><config/>", "DOCTYPE"),
        ('<config version="2"/>', "version 2"),
        ("<config>\n\n<shares>1</shares></config>", "config.xml:3: there is no setting 'shares'"),
        ('<config><allow peer="ada"/></config>', "<allow>VALUE</allow>"),
        ("<config>50</config>", "stray text"),
        ('<config no-donate="perhaps"/>', "true or false"),
        ('<config when="never"/>', "always or idle"),
        ('<config allow="ada=0"/>', "from 1 to 100"),
        ('<config max-upload="1"/>', "at least 32K"),
    ],
)
def test_a_bad_setting_is_named(lab, text, complaint):
    home = lab.home()
    write(home.path / "config.xml", text)
    home.call("node", "--listen", "127.0.0.1:0", status=2).says(complaint)


def test_only_those_allowed_are_served_and_a_reload_turns_one_away(lab):
    ada = lab.node("ada", env=lab.no_device)
    donor = lab.node("donor", join=ada, env=SLOW)
    command = ada.spawn("run", *ENDLESS, "-o", os.devnull)
    wait_for(lambda: rows_done(ada), "the donor has returned rows")
    reload(donor, "<config><allow>bob=2</allow></config>")
    finish(command, 1).says("--allow")

    reload(
        donor, f'<config max-upload="64K"><allow>bob</allow><allow>{ada.id[:8]}</allow></config>'
    )
    assert ada.run(*ENDLESS[:2], 2, "--remote").out == "y\n1\n4\n"


def test_a_warm_worker_does_not_keep_an_old_limit(lab):
    submitter = lab.node("submitter", env=lab.no_device)
    donor = lab.node("donor", join=submitter)
    job = (KERNELS / "dawdle.cl", "--remote", "--verify", "off", "-o", os.devnull, "--rows")
    reload(donor, '<config max-memory="16M"/>')
    submitter.run(*job, 1)
    reload(donor, '<config max-memory="1G"/>')
    submitter.run(*job, 3_000_000, "--task-rows", 3_000_000)


def test_a_node_that_was_stopped_has_not_failed_and_blames_nobody(lab):
    submitter = lab.node("submitter", env=lab.no_device)
    donor = lab.node("donor", join=submitter, env=SLOW)
    submitter.spawn("run", *ENDLESS, "-o", os.devnull)
    wait_for(lambda: rows_done(submitter), "the donor has returned rows")
    donor.node.send_signal(signal.SIGSTOP)
    submitter.wait_until_sees(donor, "offline")
    before = rows_done(submitter)
    assert submitter.ask("peers")[0]["failures"] == 1

    donor.node.send_signal(signal.SIGCONT)
    wait_for(lambda: rows_done(submitter) > before, "it works again")
    assert [home.ask("peers")[0]["failures"] for home in (submitter, donor)] == [0, 0]
