"""What a task costs that does nothing, beside Dask and TaskVine."""

import csv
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


def task_trip(bench: Bench, home: str, donor: str) -> float:
    """Microseconds from sent to received. A donor gets nothing more until it has returned a job's
    first task, so the second of two is alone, and finds the job set up."""
    job = tiny_job(bench, home, 2)
    Command([*job.words, "--peers", donor], job.env).run()
    report, folder = json.loads((bench.work / "report.json").read_text()), bench.work / "trace"
    bench.in_home(home, "trace", folder, "--job", report["job"]).run()
    with (folder / "tasks.csv").open() as file:
        first, second = csv.DictReader(file)
    if float(second["sent"]) < float(first["received"]):
        raise SystemExit("the second task did not travel alone")
    return 1e6 * (float(second["received"]) - float(second["sent"]))


def job_trip(bench: Bench, home: str) -> float:
    """Microseconds for a whole job of one task, by its report."""
    tiny_job(bench, home, 1).run()
    return 1e6 * float(json.loads((bench.work / "report.json").read_text())["seconds"])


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
    trips, jobs = [], []
    with bench.swarm(3) as home:
        donor = json.loads(bench.in_home(home, "peers", "--json").run())[0]["id"]
        rate(bench, home, "auto")  # fills the compile caches
        for _ in range(min(runs, ROUNDS)):
            trips.append(statistics.median(task_trip(bench, home, donor) for _ in range(TRIPS)))
            jobs.append(statistics.median(job_trip(bench, home) for _ in range(TRIPS)))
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
        print_comparison(f"a task, against {peer}", "us", trips, others)
        print_comparison("  a whole job of one task", "us", jobs, others)
