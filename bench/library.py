"""The kernel library's matrix product beside CLBlast's."""

import json
import sys

from measure import Command, print_comparison, print_heading
from workloads import Bench

SIZES = (1000, 1024)


def library(bench: Bench, runs: int) -> None:
    build, cache = bench.program.parent, bench.work / "library-cache"
    Command(["cmake", build]).run()  # CLBlast may have been installed since
    if "bench_matmul" not in Command(["cmake", "--build", build, "--target", "help"]).run():
        sys.exit("the part `library` needs CLBlast (Debian: libclblast-dev)")
    Command(["cmake", "--build", build, "--target", "bench_matmul"]).run()
    folder = json.loads(bench.in_home("lone", "kernels", "matmul", "--json").run())["folder"]
    cache.mkdir(exist_ok=True)

    print_heading("Matrix product, in memory", "the library's matmul", "CLBlast")
    for size in SIZES:
        words = (bench.program, f"{folder}/job.xml", cache, str(size), str(runs))
        lines = Command([build / "bench_matmul", *words]).run().splitlines()
        times = zip(*(map(float, line.split()) for line in lines), strict=True)
        ours, theirs = ([2e-9 * size**3 / seconds for seconds in side] for side in times)
        print_comparison(f"{size} x {size} x {size}, float", "GFLOP/s", ours, theirs)
