"""Hostile kernels on a donor, run by root and by an ordinary user. The submitter has no device,
so nothing runs anywhere else. They aim only at files and loopback listeners made here."""

import ctypes
import os
import select
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest

from harness import KERNELS, write

NOBODY = 65534
SECRET = "the_donors_own_words"
ATTEMPTS = ["harmless", "read", "append", "create", "remove", "chmod", "tcp", "udp"]
TROUBLES = ["behave", "crash", "flood", "never-end"]


class Target:
    """What one attempt aims at: all of it within the reach of the donor's user."""

    def __init__(self, lab, attempt, owner):
        self.folder = Path(tempfile.mkdtemp(dir=lab.path))
        self.file = write(self.folder / "private.txt", SECRET + "\n")
        for path in (self.folder, self.file):
            os.chown(path, owner, -1)
        self.path = self.folder / "new.txt" if attempt == "create" else self.file
        self.listener = socket.socket(
            type=socket.SOCK_DGRAM if attempt == "udp" else socket.SOCK_STREAM
        )
        self.listener.bind(("127.0.0.1", 0))
        if attempt != "udp":
            self.listener.listen()
        self.port = self.listener.getsockname()[1]
        self.before = self.state()

    def state(self):
        files = {path: (path.read_bytes(), path.stat().st_mode) for path in self.folder.iterdir()}
        return files, select.select([self.listener], [], [], 0)[0]

    def was_touched(self):
        with self.listener:
            return self.state() != self.before


@pytest.fixture(scope="module", params=["root", "ordinary user"])
def swarm(request, shared_lab):
    if request.param == "root" and os.getuid() != 0:
        pytest.skip("only root can start a donor as root")
    user = NOBODY if request.param != "root" and os.getuid() == 0 else None
    submitter = shared_lab.node("submitter", env=shared_lab.no_device)
    # Cold, because the compiler is confined too.
    donor = shared_lab.node("donor", "--max-launch", 4, join=submitter, user=user, cold=True)
    return submitter, donor


@pytest.fixture(scope="module")
def unconfined(shared_lab):
    library = shared_lab.path / "hostile.so"
    as_c = ["-xc", "-Dkernel=", "-Dglobal=", "-Dget_global_id(dimension)=0"]
    command = ["cc", "-shared", "-fPIC", *as_c, KERNELS / "hostile.cl", "-o", library]
    subprocess.run(command, check=True)
    return ctypes.CDLL(str(library)).hostile


def make_trouble(submitter, trouble, rows=3, status=0):
    how = f"how={TROUBLES.index(trouble)}"
    return submitter.run(KERNELS / "unruly.cl", "--rows", rows, "--set", how, status=status)


def assert_takes_the_next_job(submitter):
    assert make_trouble(submitter, "behave").out == "y\n0\n1\n2\n"


@pytest.mark.parametrize("attempt", ATTEMPTS[1:])
def test_each_attempt_succeeds_where_there_is_no_sandbox(shared_lab, unconfined, attempt):
    target, result = Target(shared_lab, attempt, os.getuid()), ctypes.c_long(-1)
    unconfined(ATTEMPTS.index(attempt), bytes(target.path), target.port, ctypes.byref(result))
    assert result.value >= 0
    assert target.was_touched() == (attempt != "read")


@pytest.mark.parametrize("attempt", ATTEMPTS)
def test_system_calls_reach_nothing(swarm, shared_lab, tmp_path, attempt):
    submitter, donor = swarm
    target = Target(shared_lab, attempt, donor.path.stat().st_uid)
    path = write(tmp_path / "path", f"{target.path}\0")
    job = (KERNELS / "hostile.cl", "--rows", 1, "--bytes", f"path={path}")
    scalars = ("--set", f"attempt={ATTEMPTS.index(attempt)}", "--set", f"port={target.port}")

    (answer,) = submitter.run(*job, *scalars).column("result")
    assert (int(answer) >= 0) == (attempt == "harmless")
    assert not target.was_touched()
    assert_takes_the_next_job(submitter)


@pytest.mark.parametrize("include", ["#include <{}>", '#define FILE "{}"\n#include FILE'])
def test_a_donors_file_cannot_be_included(swarm, tmp_path, include):
    submitter, donor = swarm
    private = write(donor.path / "private.h", SECRET + "\n")
    source = include.format(private) + "\nkernel void k(global int *y) { y[get_global_id(0)] = 1; }"
    result = submitter.run(write(tmp_path / "spy.cl", source), "--rows", 1, status=2)
    result.says("spy.cl")
    assert SECRET not in result.out + result.err
    assert_takes_the_next_job(submitter)


def test_a_crash_is_the_jobs_fault(swarm):
    make_trouble(swarm[0], "crash", status=2).says("crashed")
    assert_takes_the_next_job(swarm[0])


def test_a_printf_flood_is_cut_short_and_cleaned(swarm):
    result = make_trouble(swarm[0], "flood", rows=200).says("flood 0 of row")
    assert result.column("y") == [str(i) for i in range(200)]
    assert len(result.err) < 1_000_000  # of 28 MB
    assert "\x1b" not in result.err
    assert "flood" not in swarm[1].read_log()
    assert_takes_the_next_job(swarm[0])


def test_a_kernel_that_never_ends_is_stopped(swarm):
    make_trouble(swarm[0], "never-end", status=1).says("never ends", "4 s", "donor")
    assert_takes_the_next_job(swarm[0])


def test_the_owners_own_kernel_is_stopped_too(lone):
    job = (KERNELS / "unruly.cl", "--rows", 1, "--set", f"how={TROUBLES.index('never-end')}")
    lone.run(*job, "--max-launch", 1, status=1).says("never ends", "1 s")
