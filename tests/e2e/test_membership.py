"""Joining, leaving and coming back, and what strangers get from a node's port."""

import random
import re
import socket
import sqlite3
from contextlib import ExitStack, closing, suppress

from harness import PATIENCE, assert_works_for, wait_for

JOIN = ("node", "--listen", "127.0.0.1:0", "--join")


def connect(node):
    host, port = node.address.split(":")
    return socket.create_connection((host, int(port)), timeout=PATIENCE)


def reply_until_closed(connection):
    with suppress(ConnectionResetError):
        return connection.recv(1)
    return b""


def test_strangers_get_nothing_and_stop_nothing(lab):
    founder = lab.node("founder", env=lab.no_device)
    noise = random.Random(1).randbytes
    garbage = [b"GET / HTTP/1.1\r\n\r\n", bytes(4096), b"\xff" * 4096, noise(1 << 20), noise(1)]
    garbage += [size.to_bytes(2, "big") + noise(size) for size in (0, 32, 48, 49, 64, 65535)]
    with ExitStack() as stack:
        # More of them than the node keeps handshakes for.
        strangers = [stack.enter_context(connect(founder)) for _ in range(300)]
        for message in garbage:
            strangers.append(stack.enter_context(connect(founder)))
            with suppress(ConnectionError):
                strangers[-1].sendall(message)

        donor = lab.node("donor", join=founder)
        assert_works_for(founder, donor)
        assert {reply_until_closed(stranger) for stranger in strangers} == {b""}
    assert [peer["name"] for peer in founder.ask("peers")] == ["donor"]


def test_the_wrong_secret_is_turned_away(lab):
    # An invitation to one swarm, whose address another swarm has taken over.
    former = lab.node("former", env=lab.no_device)
    invitation = former.invite()
    former.stop()
    present = lab.home("present", lab.no_device).start(listen=former.address)

    result = lab.home(env=lab.no_device).call(*JOIN, invitation, status=1)
    result.says(present.address, "another swarm")
    assert result.out == ""
    assert present.ask("peers") == []
    lab.node("welcome", join=present, env=lab.no_device)


def test_a_failed_join_names_each_address_and_its_reason(lab):
    gone = lab.node("gone", env=lab.no_device)
    replaced = lab.node("replaced", join=gone, env=lab.no_device)
    invitation = gone.invite()
    gone.stop()
    replaced.stop()
    lab.home("stranger", lab.no_device).start(listen=replaced.address)

    lines = lab.home(env=lab.no_device).call(*JOIN, invitation, status=1).err.splitlines()
    assert any(gone.address in line and "refused" in line for line in lines), lines
    assert any(replaced.address in line and "another swarm" in line for line in lines), lines


def test_a_damaged_invitation_is_bad_input(lab):
    invitation = lab.node("founder", env=lab.no_device).invite()
    for damaged in (invitation[:-9], "pg1_", "hello"):
        lab.home(env=lab.no_device).call(*JOIN, damaged, status=2).says("invitation")


def test_a_node_leaves_and_rejoins_with_no_invitation(lab):
    founder = lab.node("founder", env=lab.no_device)
    donor = lab.node("donor", join=founder)
    identity = donor.id
    assert_works_for(founder, donor)

    donor.call("leave")
    donor.stopped()
    founder.wait_until_sees(donor, "left")
    assert not donor.ask("status")["running"]

    donor.start()
    assert donor.id == identity
    assert_works_for(founder, donor)

    # After a crash, and on a new port, the founder too finds its way back.
    with closing(sqlite3.connect(founder.path / "state.db")) as state:
        stored = """SELECT count(*) FROM jobs WHERE report LIKE '%"done"%'"""
        wait_for(lambda: state.execute(stored).fetchall() == [(2,)], "both reports are committed")
    founder.kill()
    founder.start()
    assert_works_for(founder, donor)
    assert [job["state"] for job in founder.ask("jobs")] == ["done"] * 3


def test_a_home_is_private_and_holds_one_node(lab):
    home = lab.home(env=lab.no_device)
    home.path.rmdir()
    home.start()
    assert home.path.stat().st_mode & 0o777 == 0o700
    home.call("node", "--listen", "127.0.0.1:0", status=1).says(str(home.path))
    assert home.ask("status")["id"] == home.id


def test_a_hostile_name_stays_text(lab):
    name = "x'); DROP TABLE peers;-- \"%s%n\\ $(id) <b>"
    founder = lab.node("founder", env=lab.no_device)
    donor = lab.node(name, join=founder)
    assert_works_for(founder, donor)
    founder.stop()
    founder.start()
    assert [peer["name"] for peer in founder.ask("peers")] == [name]
    assert name in founder.call("peers").out


def test_control_characters_in_a_name_reach_no_terminal(lab):
    founder = lab.node("founder", env=lab.no_device)
    lab.node("a\x1b[2J\x9b2J\r\nforged", join=founder, env=lab.no_device)
    (peer,) = founder.ask("peers")
    for shown in (peer["name"], founder.call("peers").out, founder.read_log()):
        assert "forged" in shown
        assert not re.search("[\x1b\x9b\r]|\nforged", shown)
