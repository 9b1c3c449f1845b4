"""What the product adds to a kernel, what starting it costs, and how that grows."""

import json
import time
from pathlib import Path

from measure import Command, interleave, print_comparison, print_heading
from tasks import tiny_job
from workloads import Bench

GROUP_SIZES = [1, 8, 16, 32, 80, 160, 400]  # that divide `heavy`'s rows
SLOW_RUNS = 5


def bare(bench: Bench, runs: int) -> None:
    def kernel_alone(*sizes: int) -> list[float]:
        script = Path(__file__).with_name("bare_kernel.py")
        command = Command([bench.python, "-B", script, bench.peers, bench.work, *map(str, sizes)])
        return [float(line) for line in command.run().split()]

    _, best = min(zip(kernel_alone(*GROUP_SIZES), GROUP_SIZES, strict=True))
    ours = bench.peergrid("heavy")
    ours.run()
    samples = interleave(min(runs, SLOW_RUNS), ours.seconds, lambda: kernel_alone(best)[0])
    print_heading("`heavy`", "peergrid run, whole process", f"its kernel, groups of {best}")
    print_comparison("time", "s", *samples)


def cold(bench: Bench, runs: int) -> None:
    print_heading("Starting two workers, one job, and stopping", "peergrid", "Dask + PyOpenCL")
    for workload in ("stream", "matmul-tall", "matmul-wide"):

        def ours(workload: str = workload) -> float:
            start = time.perf_counter()
            with bench.swarm(3) as home:
                bench.peergrid(workload, "--remote", "--verify", "off", home=home).run()
            return time.perf_counter() - start

        theirs = bench.dask(workload, 2, 0).seconds
        interleave(2, ours, theirs)
        print_comparison(workload, "s", *interleave(runs, ours, theirs))
        bench.check_outputs_agree()


def run_until_all_work(bench: Bench, job: Command, donors: int) -> None:
    """A short job is over before a donor has first compiled it."""
    for _ in range(100):
        job.run()
        peers = json.loads((bench.work / "report.json").read_text())["peers"]
        if sum(peer["rows"] > 0 for peer in peers) == donors:
            return
    raise SystemExit(f"the job never ran on all {donors} donors")


def scaling(bench: Bench, runs: int) -> None:
    runs = min(runs, SLOW_RUNS)
    print_heading("Ten times as many (allowed: 11)", "ten times", "once")
    with bench.stream_repeated(10) as table:
        sides = [bench.peergrid("stream", table=table), bench.peergrid("stream")]
        sides[1].run()
        print_comparison("rows: `stream`", "s", *interleave(runs, *(s.seconds for s in sides)))
    with bench.swarm(3) as home:
        sides = [tiny_job(bench, home, count) for count in (100_000, 10_000)]
        sides[1].run()
        print_comparison("tasks: 100,000", "s", *interleave(runs, *(s.seconds for s in sides)))

    times = []
    for donors in (20, 2):
        with bench.swarm(donors + 1) as home:
            job = tiny_job(bench, home, 1000 * donors)
            run_until_all_work(bench, job, donors)
            times.append([job.seconds() for _ in range(runs)])
    print_comparison("peers: 20, with 1,000 tasks each", "s", *times)
