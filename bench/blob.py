"""A large blob from one node to another, beside the cipher and hash that it cannot do without."""

import os
import re
import time

from measure import Command, interleave, print_comparison, print_heading
from workloads import Bench

SIZE = 256 << 20
PEEK = "kernel void k(global const uchar *data, global int *y) { y[get_global_id(0)] = data[7]; }\n"


def blob(bench: Bench, runs: int) -> None:
    build, kernel, data = bench.program.parent, bench.work / "peek.cl", bench.work / "blob"
    Command(["cmake", "--build", build, "--target", "bench_primitives"]).run()
    kernel.write_text(PEEK)
    data.write_bytes(os.urandom(SIZE))

    def primitives() -> float:
        return SIZE / 1e6 / float(Command([build / "bench_primitives", data]).run())

    def transfer() -> float:
        """By the donor's clock, from finding that it lacks the blob until that is on its disk."""
        with data.open("r+b") as file:
            file.write(os.urandom(16))  # so that it has not got this one
        os.sync()
        flags = ("--rows", "1", "--bytes", f"data={data}", "--remote", "--verify", "off")
        if int(bench.in_home("giver", "run", kernel, *flags).run().split()[1]) != first_bytes()[7]:
            raise SystemExit("the donor did not get the blob's bytes")
        times = re.findall(r"fetched blob .* in ([\d.]+) s", (bench.work / "taker.log").read_text())
        return SIZE / 1e6 / float(times[-1])

    def disk() -> float:
        content, copy = data.read_bytes(), bench.work / "copy"
        start = time.perf_counter()
        with copy.open("wb") as file:
            file.write(content)
            os.fsync(file.fileno())
        seconds = time.perf_counter() - start
        copy.rename(bench.work / f"copy-{start}")  # kept, as the donor keeps its blobs
        return SIZE / 1e6 / seconds

    def first_bytes() -> bytes:
        with data.open("rb") as file:
            return file.read(16)

    with (
        bench.node("giver", "--no-donate"),
        bench.node("taker", "--join", bench.in_home("giver", "invite").run().strip()),
    ):
        transfer()
        samples = interleave(runs, transfer, primitives)
        beside_disk = interleave(runs, transfer, disk)
    for path in (data, *bench.work.glob("copy-*")):
        path.unlink()
    print_heading("A blob of 256 MiB", "between two nodes", "one thread")
    print_comparison("against libsodium's cipher and hash", "MB/s", *samples)
    print_comparison("against only writing and syncing it", "MB/s", *beside_disk)
