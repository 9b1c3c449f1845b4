"""How real nodes share a job, and whether the emulator predicts them."""

import json
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from measure import Command, interleave, print_comparison, print_heading
from workloads import Bench

# A donor with this build flag does each row's work four times.
SLOWED = {"POCL_EXTRA_BUILD_FLAGS": "-DREPEATS=4"}
# PoCL derives its memory, and so the rating, from this.
MODEST = {"POCL_MEMORY_LIMIT": "1"}
HEAVY_RUNS = 3


def slowable(bench: Bench) -> Path:
    """`heavy`, with its loop lengthened by a flag of the donor's own."""
    source = (bench.peers / "heavy.cl").read_text()
    loop = "step < STEPS;"
    assert loop in source
    path = bench.work / "slowable.cl"
    default = "#ifndef REPEATS\n#define REPEATS 1\n#endif\n"
    path.write_text(default + source.replace(loop, "step < STEPS * REPEATS;"))
    return path


@contextmanager
def donors(bench: Bench) -> Iterator[str]:
    """A submitter's home. `slow` and `boaster` are a quarter as fast as the others, and `boaster`
    has many times the rating of `modest`."""
    kinds = {"a": {}, "b": {}, "slow": SLOWED, "modest": MODEST, "boaster": SLOWED}
    with ExitStack() as stack:
        stack.enter_context(bench.node("submitter", "--no-donate"))
        invitation = bench.in_home("submitter", "invite").run().strip()
        for name, env in kinds.items():
            stack.enter_context(bench.node(name, "--join", invitation, env=env))
        yield "submitter"


def sharing(bench: Bench, runs: int) -> None:
    runs = min(runs, HEAVY_RUNS)
    kernel, table = slowable(bench), bench.work / "heavy.csv"
    with donors(bench) as home:

        def on(peers: str) -> Command:
            flags = ("--peers", peers, "--verify", "off", "--quiet")
            return bench.in_home(home, "run", kernel, table, "-o", os.devnull, *flags)

        on("a,b,slow,modest,boaster").run()  # fills the compile caches
        pairs = ("a", "a,b", "a,slow", "modest,boaster")
        one, two, slowed, lying = interleave(runs, *(on(peers).seconds for peers in pairs))
        ratings = {
            p["name"]: p["rating"] for p in json.loads(bench.in_home(home, "peers", "--json").run())
        }

    print_heading("Sharing `heavy`", "one donor", "two donors")
    print_comparison("speed-up", "s", one, two)
    ideal = [seconds / 1.25 for seconds in one]
    print_heading("An equal donor and one a quarter as fast", "taken", "ideal")
    print_comparison("with equal ratings", "s", slowed, ideal)
    boast = ratings["boaster"] / ratings["modest"]
    print_comparison(f"the slow one rated {boast:.0f} times as high", "s", lying, ideal)


def staying_home(bench: Bench, runs: int) -> None:
    """The submitter's node has all the driver's threads, as a lone run has."""
    print_heading("Work that should stay at home", "in a swarm of three", "alone")
    with ExitStack() as stack:
        stack.enter_context(bench.node("home", one_thread=False))
        invitation = bench.in_home("home", "invite").run().strip()
        for name in ("far1", "far2"):
            stack.enter_context(bench.node(name, "--join", invitation))
        shared, alone = bench.peergrid("stream", home="home"), bench.peergrid("stream")
        interleave(2, shared.seconds, alone.seconds)
        print_comparison("stream", "s", *interleave(3 * runs, shared.seconds, alone.seconds))


def replay(bench: Bench, runs: int) -> None:
    kernel, table = slowable(bench), bench.work / "heavy.csv"
    report, folder = bench.work / "report.json", bench.work / "trace"
    throughputs: list[list[float]] = [[], []]
    latencies: list[list[float]] = [[], []]
    with donors(bench) as home:
        flags = ("--peers", "a,slow", "--verify", "off", "--quiet", "--report", report)
        job = bench.in_home(home, "run", kernel, table, "-o", os.devnull, *flags)
        job.run()
        for _ in range(min(runs, HEAVY_RUNS)):
            job.run()
            job_id = json.loads(report.read_text())["job"]
            real = bench.in_home(home, "trace", folder, "--job", job_id, "--json").run()
            emulated = bench.in_home(home, "sim", "run", folder / "scenario.xml", "--json").run()
            for side, text in enumerate((emulated, real)):
                figures = json.loads(text)
                throughputs[side].append(figures["throughput"])
                latencies[side].append(figures["latency"]["in_progress"]["median"])
    print_heading("Replaying `heavy` on two unequal donors", "emulated", "real")
    print_comparison("throughput", "tasks/s", *throughputs)
    print_comparison("median latency in progress", "s", *latencies)
