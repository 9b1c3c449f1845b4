"""Prints the seconds that `heavy`'s kernel takes alone, at each work-group size that is given.
It runs in the baselines' environment:  bare_kernel.py PEERS WORK SIZE..."""

import importlib
import sys
import time
from pathlib import Path


def main() -> None:
    sys.path.insert(0, sys.argv[1])
    job = importlib.import_module("polars_opencl")
    cl = job.cl
    queue, kernel = job.device("heavy")
    columns, _ = job.read("heavy", Path(sys.argv[2]))
    copied = cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR
    buffers = [cl.Buffer(queue.context, copied, hostbuf=data) for data in columns + columns[:2]]
    for size in map(int, sys.argv[3:]):
        kernel(queue, (size,), (size,), *buffers).wait()  # the driver compiles for each size
        start = time.perf_counter()
        kernel(queue, columns[0].shape, (size,), *buffers).wait()
        print(time.perf_counter() - start)


if __name__ == "__main__":
    main()
