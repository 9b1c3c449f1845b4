"""The baselines' workloads, as a command for each contender."""

import itertools
import math
import shutil
import sys
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from subprocess import PIPE

from measure import Command

PRODUCT = """<job version="1" name="{name}">
  <kernel src="{kernel}"/>
  <table name="a" src="{name}-a.csv" header="no"/>
  <table name="b" src="{name}-b.csv" header="no"/>
  <range rows="a.rows" columns="b.columns"/>
  <in arg="a" table="a"/>
  <in arg="b" table="b" split="whole"/>
  <set arg="k" value="a.columns"/>
  <set arg="n" value="b.columns"/>
  <out arg="c" columns="b.columns"/>
  <output header="no"/>
</job>
"""
# Where several workers share this machine, each side gives each of them one driver thread.
ONE_THREAD = {"POCL_MAX_PTHREAD_COUNT": "1"}


@dataclass(frozen=True)
class Bench:
    program: Path
    peers: Path  # the baselines' scripts and kernels
    python: Path  # of the baselines' environment
    work: Path

    def prepare(self, workload: str) -> None:
        Command([self.python, "-B", self.peers / "make_data.py", workload, self.work]).run()
        if workload.startswith("matmul"):
            job = PRODUCT.format(name=workload, kernel=self.peers / "matmul.cl")
            (self.work / f"{workload}.xml").write_text(job)

    def peergrid(
        self, workload: str, *flags: str, home: str = "lone", table: Path | None = None
    ) -> Command:
        if workload.startswith("matmul"):
            job = [self.work / f"{workload}.xml"]
        else:
            job = [self.peers / f"{workload}.cl", table or self.work / f"{workload}.csv"]
        return self.in_home(home, "run", *job, "-o", self.work / "ours.csv", "--quiet", *flags)

    def in_home(self, home: str, *words: str | Path) -> Command:
        return Command([self.program, *words], {"PEERGRID_HOME": str(self.work / home)})

    def polars(self, workload: str) -> Command:
        return Command(self.baseline("polars_opencl.py", workload))

    def dask(self, workload: str, workers: int, runs: int) -> Command:
        flags = ["--workers", str(workers), "--warm-runs", str(runs)]
        return Command([*self.baseline("dask_opencl.py", workload), *flags], ONE_THREAD)

    def baseline(self, script: str, workload: str) -> list[str | Path]:
        output = self.work / "theirs.csv"
        return [self.python, self.peers / script, workload, self.work, "-o", output]

    def check_outputs_agree(self) -> None:
        """Compares the last output of each side, and removes both."""
        ours, theirs = self.work / "ours.csv", self.work / "theirs.csv"
        with ours.open() as first, theirs.open() as second:
            for number, (a, b) in enumerate(itertools.zip_longest(first, second, fillvalue=""), 1):
                if a != b and not same_numbers(a, b):
                    sys.exit(f"the outputs differ at line {number}:\n{a}{b}")
        ours.unlink()
        theirs.unlink()

    @contextmanager
    def stream_repeated(self, times: int) -> Iterator[Path]:
        longer = self.work / "longer.csv"
        with (self.work / "stream.csv").open("rb") as source, longer.open("wb") as target:
            target.write(source.readline())
            body = source.tell()
            for _ in range(times):
                source.seek(body)
                shutil.copyfileobj(source, target)
        yield longer
        longer.unlink()

    @contextmanager
    def swarm(self, nodes: int) -> Iterator[str]:
        """Runs that many nodes on loopback, and gives the home of the first."""
        homes = [f"node{index + 1}-of-{nodes}" for index in range(nodes)]
        with ExitStack() as stack:
            stack.enter_context(self.node(homes[0]))
            invitation = self.in_home(homes[0], "invite").run().strip()
            for home in homes[1:]:
                stack.enter_context(self.node(home, "--join", invitation))
            yield homes[0]

    @contextmanager
    def node(
        self, home: str, *flags: str, env: Mapping[str, str] | None = None, one_thread: bool = True
    ) -> Iterator[int]:
        """Gives its process id."""
        plain = self.in_home(home, "node", "--listen", "127.0.0.1:0", "--name", home, *flags)
        if "--when" not in flags:
            plain = Command([*plain.words, "--when=always", "--on-battery"], plain.env)
        command = Command(
            plain.words, {**plain.env, **(ONE_THREAD if one_thread else {}), **(env or {})}
        )
        log = self.work / f"{home}.log"
        with log.open("wb") as errors, command.start(PIPE, errors) as process:
            try:
                if not (process.stdout and process.stdout.readline().startswith(b"ready")):
                    sys.exit(f"{home} did not start:\n{log.read_text()}")
                yield process.pid
            finally:
                process.terminate()


def same_numbers(first: str, second: str) -> bool:
    """Within what two compilations of one kernel may differ by."""
    try:
        pairs = zip(first.split(","), second.split(","), strict=True)
        return all(math.isclose(float(a), float(b), rel_tol=1e-4, abs_tol=1e-5) for a, b in pairs)
    except ValueError:
        return False
