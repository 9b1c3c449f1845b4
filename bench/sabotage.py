"""Each policy against each adversary in the emulator, beside the figures of a simpler model."""

import json
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import mean
from typing import Any

from measure import Command

SCENARIOS = Path(__file__).resolve().parents[1] / "samples" / "sim"
POLICIES = ["m=2", "m=3", "credibility", "auto", "strict"]

# Each has its keys of <devices> in collusion.xml, and the model's "% wrong/executions a task" for
# each policy.
ADVERSARIES = [
    ("none", "saboteurs=0", "0/2.00 0/3.00 0/2.22 0/1.19 0/2.00"),
    ("Sakai's (0.1, 0.1)", "saboteurs=0.1 colludes=0", "0/2.02 0/3.03 0/2.29 0.013/1.22 0/2.01"),
    ("independent (0.35, 0.1)", "colludes=0", "0/2.07 0/3.11 0.005/2.43 0.013/1.30 0/2.04"),
    ("colluders (0.35, 0.1)", "", "0.35/2.07 0.037/3.11 0.006/2.43 0.44/1.38 0/2.09"),
    ("who rejoin", "rejoins=1", "- - 0.025/2.94 0.44/1.38 0/2.09"),
    ("who sleep for 5 checks", "sleeps=5", "- - 0.011/2.58 0.62/1.43 0/2.12"),
    ("with 35 checks passed", "passes=35", "- - 1.04/1.27 0.44/1.38 0/2.09"),
    ("colluders (0.35, 1)", "lying=1", "28.2/2.46 23.4/4.00 0/2.16 0/1.22 0/2.01"),
    ("who sleep for 15 checks", "lying=1 sleeps=15", "- - 0/2.69 0.001/1.54 0/2.11"),
    ("who see spot checks", "lying=1 sees_checks=1", "- - 25.1/3.45 0/1.22 0/2.01"),
    ("colluders (0.35), 7 lies each", "lying=1 lies=7", "- - - 0.80/1.20 0/2.01"),
    ("colluders (0.9), 20 lies each", "saboteurs=0.9 lying=1 lies=20", "- - - 10.4/1.24 0/2.10"),
]

# By the number of honest peers: the model's executions a task, for 8, 50 and 200 tasks.
SMALL_TASKS = [8, 50, 200]
SMALL_SWARMS = {
    1: {"credibility": "5.37 1.70 1.18", "auto": "1 1 1"},
    2: {"credibility": "3.00 2.28 2.25", "auto": "1.24 1.25 1.17"},
    3: {"credibility": "3.82 2.49 2.23", "auto": "1.25 1.25 1.17"},
    5: {"credibility": "5.86 3.28 2.23", "auto": "1.25 1.25 1.17"},
}

UNSTEADY = "churn.restarted=0.5 churn.replaced=0.2 devices.speed=loguniform(0.5,4)"

Runs = list[dict[str, Any]]


def emulate(program: Path, scenario: str, keys: str, seeds: int) -> Runs:
    sets = [word for key in keys.split() for word in ("--set", key)]

    def one(seed: int) -> dict[str, Any]:
        flags = ["--json", "--seed", str(seed), *sets]
        return dict(
            json.loads(Command([program, "sim", "run", SCENARIOS / scenario, *flags]).run())
        )

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return list(pool.map(one, range(1, seeds + 1)))


def wrong_percent(runs: Runs) -> float:
    return 100 * sum(run["wrong"] for run in runs) / sum(run["accepted"] for run in runs)


def cost(runs: Runs) -> float:
    if any(run["job_state"] != "done" for run in runs):
        raise SystemExit("an emulated job did not finish")
    return float(mean(run["executions"] / run["tasks"] for run in runs))


def bound_percent(runs: Runs) -> str:
    bounds = [run["task_bound"] for run in runs if run["task_bound"] is not None]
    if not bounds:
        return "none"
    rest = f", none in {len(runs) - len(bounds)}" if len(bounds) < len(runs) else ""
    return f"{100 * mean(bounds):.3g}%{rest}"


def print_table(*headers: str) -> None:
    print(f"\n| {' | '.join(headers)} |\n|{' --- |' * len(headers)}")


def print_cells(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def of_devices(keys: str) -> str:
    return " ".join(f"devices.{key}" for key in keys.split())


def adversaries(program: Path, seeds: int) -> None:
    print_table("% wrong/executions (the model's)", *POLICIES)
    for name, keys, model in ADVERSARIES:
        cells = []
        for policy, expected in zip(POLICIES, model.split(), strict=True):
            if expected == "-":
                cells.append("")
                continue
            runs = emulate(program, "collusion.xml", f"policy={policy} {of_devices(keys)}", seeds)
            cells.append(f"{wrong_percent(runs):.3g}/{cost(runs):.2f} ({expected})")
        print_cells(name, *cells)


def small_swarms(program: Path, seeds: int) -> None:
    print_table("Peers", "Policy", "Executions for 8, 50, 200 tasks (the model's)", "Task bound")
    for peers, policies in SMALL_SWARMS.items():
        for policy, model in policies.items():
            keys = f"hosts={peers} policy={policy} devices.saboteurs=0 application.work.rows="
            sizes = [
                emulate(program, "sabotage.xml", f"{keys}{tasks * 1000}", 10 * seeds)
                for tasks in SMALL_TASKS
            ]
            costs = " ".join(f"{cost(runs):.2f}" for runs in sizes)
            print_cells(
                str(peers), policy, f"{costs} ({model})", ", ".join(map(bound_percent, sizes))
            )


def with_churn(program: Path, seeds: int) -> None:
    print_table("`auto`, with churn and unequal speeds", "Wrong", "Bound printed", "Executions")
    for name, keys, _ in ADVERSARIES[1:-1]:
        runs = emulate(program, "collusion.xml", f"{UNSTEADY} {of_devices(keys)}", seeds)
        print_cells(name, f"{wrong_percent(runs):.3g}%", bound_percent(runs), f"{cost(runs):.2f}")


def by_group(program: Path, seeds: int) -> None:
    print_table("`groups`: tasks settled, % wrong", "by group", "swarm-wide")
    for scenario in ("groups-voting.xml", "groups-spot-checks.xml"):
        sides = [emulate(program, scenario, f"one_group={side}", seeds) for side in (0, 1)]
        print_cells(
            scenario,
            *(
                f"{mean(r['accepted'] for r in runs):.0f}, {wrong_percent(runs):.2g}%"
                for runs in sides
            ),
        )


def compare_policies(program: Path, seeds: int) -> None:
    for table in (adversaries, small_swarms, with_churn, by_group):
        table(program, seeds)
