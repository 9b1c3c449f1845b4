"""Reading a CSV file into float32 columns on one thread, beside polars."""

import filecmp
import os
import sys

from measure import Command, print_comparison, print_heading
from workloads import Bench

# As bench/reading.c. The import and a first small read, which starts its threads, are not timed.
POLARS = """
import sys, time
import polars as pl
table, values = sys.argv[1:]
with open(table, "rb") as file:
    header, row = file.readline(), file.readline()
schema = dict.fromkeys(header.decode().strip().split(","), pl.Float32)
pl.read_csv(header + row, schema=schema)
wall, processor = time.perf_counter(), time.process_time()
frame = pl.read_csv(table, schema=schema)
print(time.perf_counter() - wall, time.process_time() - processor)
with open(values, "wb") as file:
    for column in frame:
        column.to_numpy().tofile(file)
"""


def reading(bench: Bench, runs: int) -> None:
    build, table = bench.program.parent, bench.work / "stream.csv"
    Command(["cmake", "--build", build, "--target", "bench_reading"]).run()
    one_processor = ["taskset", "--cpu-list", str(max(os.sched_getaffinity(0)))]
    ours, theirs = bench.work / "ours.f32", bench.work / "theirs.f32"
    commands = [
        Command([*one_processor, build / "bench_reading", table, ours]),
        Command(
            [*one_processor, bench.python, "-c", POLARS, table, theirs], {"POLARS_MAX_THREADS": "1"}
        ),
    ]
    # A run gives two times. The sides take turns, and the first round fills the caches.
    rounds = [[command.run().split() for command in commands] for _ in range(1 + runs)][1:]
    if not filecmp.cmp(ours, theirs, shallow=False):
        sys.exit("peergrid and polars read different values")
    ours.unlink()
    theirs.unlink()

    print_heading("CSV reading, one thread", "polars", "peergrid")
    for index, name in enumerate(("stream: time (target 2.5)", "stream: processor time")):
        our_times, their_times = ([float(each[side][index]) for each in rounds] for side in (0, 1))
        print_comparison(name, "s", their_times, our_times)
