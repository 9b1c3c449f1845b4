"""The time that the hybrid takes to plan, beside Min-min's on the same matrices."""

import json
import statistics
import sys
from pathlib import Path

from measure import Command, print_comparison, print_heading

LARGE = "--random 1 --tasks 10000 --peers 1000 --arrivals 0"
CLASSES = {"inconsistent": "i_hihi", "semi-consistent": "s_hihi", "consistent": "c_hihi"}


def plan(command: Command, runs: int) -> tuple[list[float], list[float]]:
    """The hybrid's seconds and Min-min's. Each run of the command times one after the other."""
    results = [json.loads(command.run()) for _ in range(runs)]
    return (
        [result["hybrid"]["seconds"] for result in results],
        [result["min-min"]["seconds"] for result in results],
    )


def compare_planning(program: Path, braun: Path, runs: int) -> None:
    def etc(*words: str | Path) -> Command:
        return Command([program, "sim", "etc", *words, "--scheduler", "hybrid", "--json"])

    files = sorted(braun.glob("u_*.0"))
    if not files:
        sys.exit(f"Braun's matrices are not in {braun}: give --braun")
    print_heading("Planning, processor time", "hybrid", "min-min")
    medians = [[1e3 * statistics.median(side) for side in plan(etc(file), runs)] for file in files]
    print_comparison("512x16: Braun's files (target 20 ms)", "ms", *zip(*medians, strict=True))
    for title, name in CLASSES.items():
        seconds = plan(etc(*LARGE.split(), "--class", name), runs)
        print_comparison(f"10,000x1,000: {title} (target 2 s)", "s", *seconds)
