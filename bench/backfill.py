"""How long another user's four-node job waits for nodes that are busy with back-filled work.

Run it as root, inside the Slurm test bed:
    ../shared/beds/slurm-bed.sh python3 bench/backfill.py build/peergrid"""

import argparse
import json
import os
import random
import shutil
import statistics
import subprocess
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

KERNEL = Path(__file__).parents[1] / "tests" / "e2e" / "kernels" / "dawdle.cl"
SLOW = {"POCL_EXTRA_BUILD_FLAGS": "-DSLOW", "POCL_MAX_PTHREAD_COUNT": "1"}
LOOPBACK = "--listen=127.0.0.1:0"


def wait_until(holds: Callable[[], object]) -> None:
    deadline = time.monotonic() + 120
    while not holds():
        if time.monotonic() > deadline:
            raise SystemExit("the back-filled nodes did not come to work")
        time.sleep(0.1)


def start_delay() -> float:
    """Seconds from calling sbatch until the job's first command."""
    home = Path(os.environ["BED_DIR"]) / "home" / "bob"
    stamp = home / "started"
    stamp.unlink(missing_ok=True)
    words = ["sbatch", "--quiet", "--nodes=4", "--wrap=date +%s.%N >part && mv part started"]
    submitted = time.time()
    subprocess.run(words, user="bob", group="bob", cwd=home, check=True)
    wait_until(stamp.exists)
    return float(stamp.read_text()) - submitted


def measure(program: str, interval: float, runs: int) -> list[float]:
    bed = Path(os.environ["BED_DIR"])
    submitter = [program, "--home", str(bed / "submitter")]

    def ask(*words: str) -> str:
        command = [*submitter, *words]
        return subprocess.run(command, check=False, capture_output=True, text=True).stdout

    def rows_by_node() -> dict[str, int]:
        jobs = json.loads(ask("jobs", "--json"))
        return {peer["name"]: peer["rows"] for job in jobs for peer in job["peers"]}

    def wait_until_all_work() -> None:
        before = rows_by_node()
        wait_until(lambda: sum(n > before.get(name, 0) for name, n in rows_by_node().items()) == 4)

    with ExitStack() as stack:

        def start(words: list[str], user: str = "root") -> None:
            quiet = subprocess.DEVNULL
            env = {**os.environ, **SLOW}
            process = subprocess.Popen(
                words, user=user, group=user, cwd=bed, env=env, stdout=quiet, stderr=quiet
            )
            stack.callback(stack.enter_context(process).terminate)

        start([*submitter, "node", "--no-donate", LOOPBACK])
        wait_until(lambda: ask("invite"))
        home = bed / "home" / "alice"
        flags = [f"--home={home}", f"--scratch={home}", f"--interval={interval}", LOOPBACK]
        start([program, "backfill", "--join", ask("invite").strip(), *flags], "alice")
        wait_until(lambda: len(json.loads(ask("peers", "--json"))) == 4)
        job = ["--rows=4000000", "--task-rows=1000000", "--verify=off", "--remote"]
        start([*submitter, "run", str(shutil.copy(KERNEL, str(bed))), *job])
        delays = []
        for _ in range(runs):
            wait_until_all_work()
            time.sleep(random.uniform(0, interval))  # so that it comes anywhere between two looks
            delays.append(start_delay())
        return delays


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peergrid", type=Path)
    parser.add_argument("--interval", type=float, default=1.0)
    parser.add_argument("--runs", type=int, default=20)
    arguments = parser.parse_args()
    if "BED_DIR" not in os.environ:
        parser.error("run this inside slurm-bed.sh")
    # The build folder may be closed to the bed's users.
    program = str(shutil.copy(arguments.peergrid, os.environ["BED_DIR"]))
    delays = measure(program, arguments.interval, arguments.runs)
    print(
        f"with --interval {arguments.interval:g}, the job started after "
        f"{statistics.median(delays):.2f} s (from {min(delays):.2f} to {max(delays):.2f}); "
        f"{arguments.interval + 2:g} s is allowed"
    )


if __name__ == "__main__":
    main()
