"""Time a command, and find the peak memory of the processes that it starts."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

SAMPLE_SECONDS = 0.005


@dataclass(frozen=True)
class Command:
    words: Sequence[str | Path]
    env: Mapping[str, str] = field(default_factory=dict)

    def start(self, stdout: IO[bytes] | int, stderr: IO[bytes]) -> subprocess.Popen[bytes]:
        env = {**os.environ, **self.env}
        return subprocess.Popen(self.words, env=env, stdout=stdout, stderr=stderr)

    def run(self, watch: Callable[[int], None] | None = None) -> str:
        """Its standard output. `watch` is called with its process id every few milliseconds."""
        with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
            with self.start(out, err) as process:
                while watch and process.poll() is None:
                    watch(process.pid)
                    time.sleep(SAMPLE_SECONDS)
            out.seek(0)
            err.seek(0)
            if process.returncode:
                sys.exit(f"{' '.join(map(str, self.words))} failed:\n{err.read().decode()}")
            return out.read().decode()

    def seconds(self) -> float:
        start = time.perf_counter()
        self.run()
        return time.perf_counter() - start

    def megabytes(self) -> float:
        """The most that the process and all its descendants held at one time. Sampling slows a
        command down, so a run measures either this or the time."""
        totals = [0.0]
        self.run(lambda pid: totals.append(sum(map(proportional_megabytes, family(pid)))))
        return max(totals)


def family(pid: int) -> list[int]:
    members = [pid]
    with suppress(OSError):
        for listing in Path(f"/proc/{pid}/task").glob("*/children"):
            for child in listing.read_text().split():
                members += family(int(child))
    return members


def proportional_megabytes(pid: int) -> float:
    """Resident memory, with a page of shared memory divided among those that map it. Pages of
    files count in full, or the figure would depend on who else has the driver loaded."""
    try:
        text = "".join(
            Path(f"/proc/{pid}/{name}").read_text() for name in ("status", "smaps_rollup")
        )
    except (FileNotFoundError, ProcessLookupError):
        return 0
    wanted = ("RssFile:", "Pss_Anon:", "Pss_Shmem:")
    return (
        sum(int(line.split()[1]) for line in text.splitlines() if line.startswith(wanted)) * 1024e-6
    )


def interleave(runs: int, *measures: Callable[[], float]) -> list[list[float]]:
    """Each measure's samples. They take turns, so that a busy moment costs all alike."""
    samples: list[list[float]] = [[] for _ in measures]
    turns = list(zip(measures, samples, strict=True))
    for _ in range(runs):
        for measure, taken in turns:
            taken.append(measure())
        turns.reverse()
    return samples


def summary(samples: Sequence[float], unit: str) -> str:
    digits = {"s": 3, "ms": 1, "tasks/s": 1, "%": 1, "% of a core": 3}.get(unit, 0)
    middle, low, high = statistics.median(samples), min(samples), max(samples)
    return f"{middle:.{digits}f} {unit} ({low:.{digits}f} to {high:.{digits}f})"


def print_row(*cells: str) -> None:
    widths = (44, 29, 29, 5)
    padded = (cell.ljust(width) for cell, width in zip(cells, widths, strict=True))
    print("| " + " | ".join(padded) + " |", flush=True)


def print_heading(title: str, first: str, second: str) -> None:
    print()
    print_row(title, first, second, "ratio")
    print_row("---", "---", "---", "---")


def print_comparison(name: str, unit: str, first: Sequence[float], second: Sequence[float]) -> None:
    ratio = statistics.median(first) / statistics.median(second)
    print_row(name, summary(first, unit), summary(second, unit), f"{ratio:.2f}")
