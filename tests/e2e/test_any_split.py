"""The same bytes however a job is split, for every rule, on two OpenCL implementations.
Set PEERGRID_SEED to try other data and other task sizes."""

import os
import random
from pathlib import Path

import pytest

from harness import csv_rows, write
from rule_cases import CASES

SEED = os.environ.get("PEERGRID_SEED", "1")
OCLGRIND = Path("/usr/lib/oclgrind/liboclgrind-rt-icd.so")
OUT_OF_BOUNDS = "Invalid "  # how Oclgrind starts a report of a bad read or write


@pytest.fixture(scope="module")
def oclgrind(shared_lab):
    if not OCLGRIND.exists():
        pytest.skip("Oclgrind is not installed")
    home = shared_lab.home(env={"OCL_ICD_VENDORS": str(OCLGRIND)})
    assert "Oclgrind" in home.ask("devices")[0]["name"]
    return home


def output_and_tasks(home, folder, arguments, task_rows):
    result, report = home.run_reported(*arguments, "--task-rows", task_rows, cwd=folder)
    assert OUT_OF_BOUNDS not in result.err
    second = folder / "second.csv"
    output = result.out + (second.read_text() if second.exists() else "")
    second.unlink(missing_ok=True)
    return output, report["tasks"]


def check_any_split(home, folder, case, rows, largest_tasks):
    rng = random.Random(f"{SEED} {case.__name__}")
    arguments, answer = case(folder, rng, rows)
    unsplit, tasks = output_and_tasks(home, folder, arguments, 8 * rows)
    assert tasks == 1
    assert csv_rows(unsplit)[1:] == [[str(cell) for cell in row] for row in answer]
    for largest in largest_tasks:
        task_rows = rng.randint(1, largest)
        output, tasks = output_and_tasks(home, folder, arguments, task_rows)
        assert tasks > 1
        assert output == unsplit, f"seed {SEED}, --task-rows {task_rows}"


@pytest.mark.bulky
@pytest.mark.parametrize("case", CASES)
def test_on_pocl(lone, tmp_path, case):
    check_any_split(lone, tmp_path, case, rows=1009, largest_tasks=(5, 70, 700))


@pytest.mark.parametrize("case", CASES)
def test_on_oclgrind(oclgrind, tmp_path, case):
    check_any_split(oclgrind, tmp_path, case, rows=61, largest_tasks=(3, 20))


def test_oclgrind_would_have_reported_a_stray_read(oclgrind, tmp_path):
    source = """kernel void k(global const uchar *key, global int *y)
                { y[get_global_id(0)] = key[100000]; }"""
    job = (write(tmp_path / "k.cl", source), "--bytes", f"key={write(tmp_path / 'key', 'abc')}")
    oclgrind.run(*job, "--rows", 4, status=None).says(OUT_OF_BOUNDS)
