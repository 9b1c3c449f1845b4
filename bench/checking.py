"""What checking results costs on real nodes."""

import json
import os
import tempfile
from contextlib import ExitStack

from delay import behind_proxy
from measure import Command, interleave, print_comparison, print_heading
from workloads import Bench

DELAY = 0.05  # each way
TINY = "kernel void k(global float *y) { size_t i = get_global_id(0); y[i] = sqrt((float)i); }\n"
TINY_TASKS, TINY_ROWS = 20_000, 16


def updates(bench: Bench, runs: int) -> None:
    build = bench.program.parent
    Command(["cmake", "--build", build, "--target", "bench_credibility"]).run()

    def seconds() -> float:
        with tempfile.TemporaryDirectory(dir=bench.work) as folder:
            return float(Command([build / "bench_credibility", folder]).run())

    print_heading("Credibility", "measured", "allowed")
    times = [seconds() for _ in range(runs)]
    print_comparison("18,000 updates, rescored and stored", "s", times, [1])


def far_donors(bench: Bench, runs: int) -> None:
    kernel, report = bench.work / "tiny.cl", bench.work / "report.json"
    kernel.write_text(TINY)
    with ExitStack() as stack:

        def start(name: str, *flags: str) -> None:
            stack.enter_context(bench.node(name, *stack.enter_context(behind_proxy(DELAY)), *flags))

        start("near")
        invitation = bench.in_home("near", "invite").run().strip()
        for name in ("far-a", "far-b"):
            start(name, "--join", invitation)
            ping = json.loads(bench.in_home("near", "ping", name, "--bytes", "0", "--json").run())
            if ping["round_trip_ms"] < 2000 * DELAY:
                raise SystemExit(f"{name} is not reached through the proxy")

        def rate(policy: str) -> float:
            size = ("--rows", str(TINY_TASKS * TINY_ROWS), "--task-rows", str(TINY_ROWS))
            flags = ("--remote", "--verify", policy, "--report", report, "-o", os.devnull)
            seconds = bench.in_home("near", "run", kernel, *size, *flags).seconds()
            done = json.loads(report.read_text())
            if policy == "auto" and done["verification"]["task_bound"] is None:
                raise SystemExit(done["verification"]["summary"])
            return float(done["tasks"] / seconds)

        rate("auto")  # fills the compile caches
        rates = interleave(min(runs, 3), lambda: rate("auto"), lambda: rate("off"))
    print_heading("Tiny tasks, 50 ms each way", "auto (wanted: 1,000)", "off")
    print_comparison("results on two donors", "tasks/s", *rates)


def overhead(bench: Bench, runs: int) -> None:
    with bench.swarm(3) as home:
        peers = [peer["id"] for peer in json.loads(bench.in_home(home, "peers", "--json").run())]
        for regard, title in (("trust", "Two trusted donors"), ("forgive", "Two untrusted donors")):
            for peer in peers:
                bench.in_home(home, regard, peer).run()
            print_heading(title, "auto", "off")
            for workload, times in (("stream", 3 * runs), ("heavy", min(runs, 5))):
                sides = [
                    bench.peergrid(workload, "--remote", "--verify", policy, home=home).seconds
                    for policy in ("auto", "off")
                ]
                interleave(1, *sides)
                print_comparison(workload, "s", *interleave(times, *sides))


def checking(bench: Bench, runs: int) -> None:
    for part in (updates, far_donors, overhead):
        part(bench, runs)
