"""What a task costs that does nothing, beside Dask and TaskVine."""

import json
import os
import statistics
from pathlib import Path

from measure import Command, interleave, print_comparison, print_heading
from workloads import Bench

INCREMENT = "kernel void k(global int *y) { int i = get_global_id(0); y[i] = i + 1; }\n"
TASKS, TRIPS, ROUNDS = 20_000, 100, 3
# TaskVine listens on every interface, so it gets a network that has only loopback.
ALONE = ["unshare", "-rn", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]


def tiny_kernel(bench: Bench) -> Path:
    kernel = bench.work / "increment.cl"
    kernel.write_text(INCREMENT)
    return kernel


def tiny_job(bench: Bench, home: str, count: int, policy: str = "off") -> Command:
    size = ("--rows", str(count), "--task-rows", "1")
    flags = ("--remote", "--verify", policy, "--report", bench.work / "report.json", "--quiet")
    return bench.in_home(home, "run", tiny_kernel(bench), *size, *flags, "-o", bench.work / "y.csv")


def rate(bench: Bench, home: str, policy: str) -> float:
    seconds = tiny_job(bench, home, TASKS, policy).seconds()
    report = json.loads((bench.work / "report.json").read_text())
    values = (bench.work / "y.csv").read_text().split()[1:]
    if report["tasks"] != TASKS or values != [str(row + 1) for row in range(TASKS)]:
        raise SystemExit("the tiny tasks were not run one by one, or gave a wrong answer")
    return TASKS / seconds


def trips(bench: Bench, home: str) -> tuple[float, float]:
    """The median milliseconds of a lone task from sent to received, and of its whole job."""
    job, tasks, jobs = tiny_job(bench, home, 1), [], []
    for _ in range(TRIPS):
        job.run()
        report = json.loads((bench.work / "report.json").read_text())
        trace = bench.in_home(home, "trace", bench.work / "trace", "--job", report["job"], "--json")
        tasks.append(json.loads(trace.run())["latency"]["in_progress"]["median"])
        jobs.append(report["seconds"])
    return 1000 * statistics.median(tasks), 1000 * statistics.median(jobs)


def baseline(bench: Bench, peer: str) -> dict[str, float]:
    path = {"PATH": f"{bench.python.parent}{os.pathsep}{os.environ['PATH']}"}
    command = Command([*ALONE, bench.python, "-B", bench.peers / "tiny_tasks.py", peer], path)
    return dict(json.loads(command.run()))


def tasks(bench: Bench, runs: int) -> None:
    peers = ["dask", "taskvine", "taskvine-calls"]
    if not (bench.python.parent / "vine_worker").exists():
        print("\nTaskVine is left out: it is not in this environment. See bench/README.md.")
        peers = ["dask"]
    theirs: dict[str, list[dict[str, float]]] = {peer: [] for peer in peers}
    ours: list[tuple[float, float]] = []
    with bench.swarm(3) as home:
        rate(bench, home, "auto")  # fills the compile caches
        for _ in range(min(runs, ROUNDS)):
            ours.append(trips(bench, home))
            for peer in peers:
                theirs[peer].append(baseline(bench, peer))
        rates, checked = interleave(
            runs, lambda: rate(bench, home, "off"), lambda: rate(bench, home, "auto")
        )

    print_heading("Tiny tasks on two workers", "peergrid", "the other")
    for peer in peers:
        others = [result["tasks_per_s_median"] for result in theirs[peer]]
        print_comparison(f"against {peer}", "tasks/s", rates, others)
        print_comparison("  with --verify auto", "tasks/s", checked, others)
    print_heading("Round trip", "peergrid", "the other")
    for peer in peers:
        others = [1000 * result["round_trip_median_ms"] for result in theirs[peer]]
        print_comparison(f"a task, against {peer}", "us", [1000 * t for t, _ in ours], others)
        print_comparison("  a whole job of one task", "us", [1000 * j for _, j in ours], others)
