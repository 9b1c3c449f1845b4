"""Batch systems to back-fill: a mock that runs nothing, and real Slurm, which needs root."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from harness import PATIENCE, Home, shared, write
from networks import Machine, children, hold

# Each of its lists is a folder of files, which appear and vanish whole.
MOCK_BATCH = """#!/bin/sh
cd "$(dirname "$0")" || exit
verb=$1 name=$2
shift 2
if [ -e "refuse-$verb" ]; then cat "refuse-$verb" >&2; exit 1; fi
case $verb in
look)
    cat lines
    for job in jobs/"$name"/*; do
        if [ -e "$job" ]; then echo "job ${job##*/} $(head -n 1 "$job") running"; fi
    done ;;
submit)
    echo >>submissions
    id=$(wc -l <submissions)
    env >environment
    mkdir -p "jobs/$name"
    printf '%s\\n' "$@" >"draft-$id"
    mv "draft-$id" "jobs/$name/$id"
    echo "$id" ;;
cancel)
    for id; do rm jobs/*/"$id"; done ;;
esac
"""


class MockBatch:
    """A script for --adapter. A job is only a record, which a test may run for itself."""

    def __init__(self, lab, *lines):
        self.path = lab.path / "mock batch"
        self.path.mkdir()
        self.script = write(self.path / "adapter", MOCK_BATCH)
        self.script.chmod(0o755)
        self.scratch = self.path / "scratch"
        self.scratch.mkdir()
        self.flags = ("--adapter", self.script, "--scratch", self.scratch)
        self.show(*lines)

    def show(self, *lines):
        write(self.path / "draft", "".join(f"{line}\n" for line in lines)).rename(
            self.path / "lines"
        )

    def refuse(self, verb, complaint):
        return write(self.path / f"refuse-{verb}", complaint)

    def ids(self):
        return sorted(int(job.name) for job in self.path.glob("jobs/*/*"))

    def file(self, number):
        (job,) = self.path.glob(f"jobs/*/{number}")
        return job

    def job(self, number):
        """The arguments of its `submit`, from the node on."""
        return self.file(number).read_text().splitlines()

    def start(self, lab, number, env, enter=()):
        """Run a job's command, as its compute node would."""
        words = self.job(number)
        with Path(words[4]).open("wb") as log:
            command = [*enter, *words[words.index("--") + 1 :]]
            lab.processes.append(subprocess.Popen(command, env=env, stdout=log, stderr=log))
        return lab.processes[-1]


class SlurmBed:
    """Four nodes, and the users alice and bob. `machine` is on its network."""

    def __init__(self, lab):
        if os.geteuid() != 0 or not shutil.which("sbatch"):
            pytest.skip("Slurm is not installed, or this is not root")
        self.lab = lab
        self.process, self.variables = hold(lab, "bash", shared("beds/slurm-bed.sh"))
        (unshare,) = children(self.process)
        self.first = Path(f"/proc/{unshare}/task/{unshare}/children").read_text().strip()
        self.machine = Machine(lab, f"/proc/{self.first}/ns/net")
        self.env = {"PATH": os.environ["PATH"], "SLURM_CONF": self.variables["SLURM_CONF"]}

    def enter(self, user):
        number = self.uid(user)
        return (
            "nsenter",
            "-t",
            self.first,
            "-m",
            "-n",
            "-p",
            "-u",
            "-i",
            "-S",
            number,
            "-G",
            number,
        )

    def uid(self, user):
        users = Path(f"/proc/{self.first}/root/etc/passwd").read_text().splitlines()
        return next(line.split(":")[2] for line in users if line.startswith(f"{user}:"))

    def home(self, user, env):
        """A home of that user's. Run its commands with `wrapper=bed.enter(user)`."""
        home = Home(self.lab, user, {**self.env, **env}, int(self.uid(user)))
        home.identity = {}  # nsenter needs root, and drops it
        return home

    def call(self, user, *words):
        command = [*self.enter(user), *words]
        return subprocess.check_output(command, env=self.env, text=True, timeout=PATIENCE).strip()

    def submit(self, user, *flags):
        words = ("--parsable", "--output=/dev/null", *flags, "--wrap=exec sleep 600")
        return self.call(user, "sbatch", *words)

    def jobs(self, user, *fields):
        """Those fields of each job that has not ended, by its id."""
        form = "|".join(("%i", *fields))
        rows = self.call(user, "squeue", "-h", "-u", user, "-o", form).splitlines()
        return {row.split("|")[0]: tuple(row.split("|")[1:]) for row in rows}

    def close(self):
        self.process.communicate(timeout=PATIENCE)
