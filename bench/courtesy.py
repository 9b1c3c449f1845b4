"""What a donor's owner would notice: how soon work stops, its share, and an idle node's cost."""

import os
import random
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path

from measure import Command, family, print_comparison, print_heading, proportional_megabytes
from workloads import Bench

ROUNDS = 15
QUIET_SECONDS = 0.3  # with no computing, before it counts as stopped
SHARE_SECONDS = 5
IDLE_SECONDS = 60
UPLOAD_BYTES = 1 << 20


def busy_seconds(pids: list[int]) -> float:
    total = 0
    for pid in pids:
        for figures in Path(f"/proc/{pid}/task").glob("*/schedstat"):
            total += int(figures.read_text().split()[0])
    return total / 1e9


def is_computing(workers: list[int]) -> bool:
    """By their threads' states, which unlike their times are up to date between ticks."""
    threads = (stat for pid in workers for stat in Path(f"/proc/{pid}/task").glob("*/stat"))
    return any(stat.read_text().rpartition(") ")[2][0] == "R" for stat in threads)


def busy_workers(donor: int) -> list[int]:
    """Once they are at rows, and no longer at the compiler."""
    while True:
        workers = family(donor)[1:]
        time.sleep(2)
        if workers and workers == family(donor)[1:] and is_computing(workers):
            return workers


@contextmanager
def at_work(bench: Bench, *flags: str, env: Mapping[str, str] | None = None) -> Iterator[int]:
    """A donor that has a long job. Gives its process id."""
    with ExitStack() as stack:
        stack.enter_context(bench.node("asker", "--no-donate"))
        invitation = bench.in_home("asker", "invite").run().strip()
        donor = stack.enter_context(bench.node("giver", "--join", invitation, *flags, env=env))
        with (
            (bench.work / "heavy.csv").open() as source,
            (bench.work / "long.csv").open("w") as long,
        ):
            long.write(source.readline() + source.read() * 50)
        words = ("heavy", "--remote", "--verify", "off")
        job = bench.peergrid(*words, home="asker", table=bench.work / "long.csv")
        errors = stack.enter_context(tempfile.TemporaryFile())
        stack.callback(stack.enter_context(job.start(subprocess.DEVNULL, errors)).terminate)
        busy_workers(donor)
        yield donor


def time_to_stop(donor: int, cause: Command) -> float:
    """Milliseconds from starting the command until the workers were last seen to compute."""
    workers = busy_workers(donor)
    time.sleep(random.uniform(0, 0.1))
    start = last = time.perf_counter()
    with tempfile.TemporaryFile() as errors, cause.start(subprocess.DEVNULL, errors):
        while (now := time.perf_counter()) < last + QUIET_SECONDS:
            last = now if is_computing(workers) else last
            time.sleep(0.001)
    return (last - start) * 1000


@contextmanager
def x_server() -> Iterator[dict[str, str]]:
    words = ["Xvfb", "-displayfd", "1", "-nolisten", "tcp"]
    with subprocess.Popen(words, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield {"DISPLAY": f":{server.stdout.readline().strip() if server.stdout else ''}"}
        finally:
            server.terminate()


def stopping(bench: Bench, rounds: int) -> None:
    with at_work(bench) as donor:
        times = []
        for _ in range(rounds):
            times.append(time_to_stop(donor, bench.in_home("giver", "pause")))
            bench.in_home("giver", "resume").run()
    print_comparison("computing stops after `pause`", "ms", times, [150])
    with x_server() as env, at_work(bench, "--when", "idle", "--idle-after", "1", env=env) as donor:
        mouse = Command(["xdotool", "mousemove_relative", "1", "1"], env)
        times = [time_to_stop(donor, mouse) for _ in range(rounds)]
    print_comparison("and after the mouse moves", "ms", times, [150])


def rate(count: Callable[[], float], seconds: float) -> float:
    start, before = time.perf_counter(), count()
    time.sleep(seconds)
    return (count() - before) / (time.perf_counter() - start)


def share(bench: Bench, runs: int) -> None:
    with at_work(bench, "--share", "30") as donor:
        workers = family(donor)[1:]
        shares = [100 * rate(lambda: busy_seconds(workers), SHARE_SECONDS) for _ in range(runs)]
    print_comparison("`--share 30`: of the device's time", "%", shares, [30])


def upload(bench: Bench, runs: int) -> None:
    with bench.node("capped", "--max-upload", str(UPLOAD_BYTES)):
        invitation = bench.in_home("capped", "invite").run().strip()
        with bench.node("sink", "--join", invitation):
            ping = bench.in_home("capped", "ping", "sink", "--bytes", str(4 * UPLOAD_BYTES))
            rates = [4 * UPLOAD_BYTES / ping.seconds() / 1024 for _ in range(runs)]
    print_comparison("`--max-upload 1M`", "KiB/s", rates, [UPLOAD_BYTES / 1024])


def idle(bench: Bench) -> None:
    """It watches a desktop, and has four peers."""
    with ExitStack() as stack:
        env = stack.enter_context(x_server())
        invitation = bench.in_home(stack.enter_context(bench.swarm(4)), "invite").run().strip()
        node = stack.enter_context(
            bench.node("rests", "--join", invitation, "--when", "idle", env=env)
        )
        loads = [100 * rate(lambda: busy_seconds(family(node)), IDLE_SECONDS) for _ in range(3)]
        megabytes = sum(map(proportional_megabytes, family(node)))
    print_comparison("an idle node: memory", "MB", [megabytes], [15])
    print_comparison("an idle node: processor", "% of a core", loads, [0.1])


def courtesy(bench: Bench, runs: int) -> None:
    if not (shutil.which("Xvfb") and shutil.which("xdotool")):
        raise SystemExit("courtesy needs Xvfb and xdotool, which `./setup.sh test` installs")
    os.environ.pop("WAYLAND_DISPLAY", None)
    os.environ["DBUS_SESSION_BUS_ADDRESS"] = "unix:path=/dev/null/bus"  # not the real desktop's
    print_heading("A donor", "measured", "allowed")
    stopping(bench, min(3 * runs, ROUNDS))
    share(bench, runs)
    upload(bench, min(runs, 3))
    idle(bench)
