"""A large blob from one node to another, beside the cipher and hash that it cannot do without."""

import os
import re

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

    def first_bytes() -> bytes:
        with data.open("rb") as file:
            return file.read(16)

    with (
        bench.node("giver", "--no-donate"),
        bench.node("taker", "--join", bench.in_home("giver", "invite").run().strip()),
    ):
        transfer()
        samples = interleave(runs, transfer, primitives)
    data.unlink()
    print_heading("A blob of 256 MiB", "between two nodes", "libsodium, one thread")
    print_comparison("encrypted and hashed", "MB/s", *samples)
