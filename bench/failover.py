"""How soon a backup is computing, once its primary's donor has gone."""

import json
import os
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack

from measure import print_comparison, print_heading
from workloads import Bench

ROUNDS = 5
TARGETS = {signal.SIGKILL: ("a closed connection", 100.0), signal.SIGSTOP: ("silence", 5000.0)}


def wait_until(holds: Callable[[], object], pause: float) -> None:
    deadline = time.monotonic() + 60
    while not holds():
        if time.monotonic() > deadline:
            raise SystemExit("no backup was held, or none was started")
        time.sleep(pause)


def one_failover(bench: Bench, number: signal.Signals) -> float:
    """Milliseconds from the signal until the other donor logs that its device has the backup."""
    with ExitStack() as stack:
        stack.enter_context(bench.node("watcher", "--no-donate"))
        invitation = bench.in_home("watcher", "invite").run().strip()
        lost = stack.enter_context(bench.node("lost", "--join", invitation))
        stack.enter_context(bench.node("backup", "--join", invitation))
        stack.callback(os.kill, lost, signal.SIGKILL)
        job = bench.peergrid(
            "heavy", "--remote", "--task-rows", "10000", "--verify", "off", home="watcher"
        )
        errors = stack.enter_context(tempfile.TemporaryFile())
        stack.callback(stack.enter_context(job.start(subprocess.DEVNULL, errors)).terminate)

        def figure(key: str) -> int:
            jobs = json.loads(bench.in_home("watcher", "jobs", "--json").run())
            return sum(job[key] for job in jobs if job["state"] == "running")

        wait_until(lambda: figure("backups") == 2, 0.02)
        sent, log = figure("bytes_sent"), bench.work / "backup.log"
        start = time.perf_counter()
        os.kill(lost, number)
        wait_until(lambda: b"computing a backup" in log.read_bytes(), 0.001)
        took = time.perf_counter() - start
        if figure("bytes_sent") != sent:
            raise SystemExit("input was sent for the failover")
        return took * 1000


def failover(bench: Bench, runs: int) -> None:
    print_heading("A backup computing after", "measured", "allowed")
    for number, (name, allowed) in TARGETS.items():
        times = [one_failover(bench, number) for _ in range(min(runs, ROUNDS))]
        print_comparison(name, "ms", times, [allowed])
