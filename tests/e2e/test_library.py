"""The kernels that run by name, and the tuning that they use."""

import json
import shlex
import subprocess

import pytest

import library_cases as cases
from harness import KERNELS, PEERGRID, rows_by_peer, wait_for, write
from library_cases import CASES, check_kernel
from machines import Machine
from test_cuda import cuda  # noqa: F401

UNEVEN = KERNELS / "uneven.cl"


@pytest.mark.bulky
@pytest.mark.parametrize("name", CASES)
def test_opencl_on_a_processor(lone, name, tmp_path):
    check_kernel(lone, name, "cpu", tmp_path)
    assert lone.call(*shlex.split(describe(lone, name)["sample"])[1:]).rows


@pytest.mark.bulky
@pytest.mark.parametrize("name", sorted({*CASES} - {"black-scholes", "stencil"}))
def test_opencl_on_a_mock_gpu(lab, name, tmp_path):
    """The two that are left out differ from a processor's only in lanes.h, as the others do too."""
    home = lab.home(env=Machine(lab).install("nvidia").env)
    check_kernel(home, name, "gpu", tmp_path, None if name == "matmul" else ())


@pytest.mark.bulky
@pytest.mark.parametrize("name", CASES)
def test_cuda_on_a_mock_gpu(lab, cuda, name, tmp_path):  # noqa: F811
    check_kernel(lab.home(env=cuda), name, "cuda", tmp_path, (4,) if name == "matmul" else ())


@pytest.mark.bulky
@pytest.mark.parametrize(
    ("name", "shape"),
    [
        ("matmul", (1, 1, 1)),
        ("matmul", (3, 2, 150)),
        ("nearest", (2, 2, 1, 3)),
        ("stencil", (1, 1)),
        ("histogram", (5000,)),
    ],
)
def test_other_shapes(lone, name, shape, tmp_path):
    case = CASES[name](*shape)
    case.check(lone.run(*case.job(name, tmp_path)))


def test_the_references_philox_gives_random123s_known_answers():
    pi = (0x243F6A88, 0x85A308D3, 0x13198A2E, 0x03707344, 0xA4093822, 0x299F31D0)
    for words, answer in (
        ((0,) * 6, (0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8)),
        ((0xFFFFFFFF,) * 6, (0x408F276D, 0x41C83B0E, 0xA20BC7C6, 0x6D5451FD)),
        (pi, (0xD16CFE09, 0x94FDCCEB, 0x5001E420, 0x24126EA1)),
    ):
        assert cases.philox(words[:4], words[4:]) == answer


@pytest.mark.bulky
def test_one_step_of_monte_carlo_is_black_scholes(lone):
    options = cases.LIBRARY / "black-scholes" / "options.csv"
    drawn = lone.run("monte-carlo", options, "--set", "steps=1")
    exact = lone.run("black-scholes", options).column("call")
    for (call, error), price in zip(drawn.rows[1:], exact, strict=True):
        assert abs(float(call) - float(price)) <= 4 * float(error)


def describe(home, name):
    return json.loads(home.call("kernels", name, "--json").out)


def test_the_library_is_listed_and_described(lone):
    assert [kernel["name"] for kernel in lone.ask("kernels")] == list(CASES)
    assert all(f"\n{name} " in lone.call("kernels").out for name in CASES)
    nearest = describe(lone, "nearest")
    assert nearest["usage"] == "peergrid run nearest QUERIES.csv POINTS.csv"
    assert [(each["name"], each["default"]) for each in nearest["settings"]] == [("k", "1")]
    assert nearest["sample"] in lone.call("kernels", "nearest").out


def test_an_installed_copy_has_a_library_of_its_own(lab):
    prefix, home = lab.path / "a prefix", lab.home()
    subprocess.run(["cmake", "--install", PEERGRID.parent, "--prefix", prefix], check=True)
    home.program = next(prefix.glob("*bin/peergrid"))
    *_, sample = shlex.split(describe(home, "histogram")["sample"])
    assert sample.startswith(str(prefix))
    assert sample in home.run("histogram", sample, "--print-job").out


def test_mistakes_are_named(lone, tmp_path):
    a = write(tmp_path / "a.csv", "1,2,3\n4,5,6\n")
    lone.run("matmull", a, a, status=2).says("no kernel 'matmull'", "mandelbrot, matmul")
    lone.call("kernels", "../kernels/matmul", status=2).says("no kernel")
    lone.run("matmul", a, status=2).says("takes 2 tables, not 1", "run matmul A.csv B.csv")
    lone.run("mandelbrot", a, status=2).says("takes 0 tables, not 1")
    lone.run("matmul", "-", "-", status=2).says("only one table")
    lone.run("matmul", a, a, status=2).says("a.csv must have 3 rows (a.columns), but has 2")
    lone.run("mandelbrot", "--rows", "depth", status=2).says("--rows", "'depth' is not a number")
    lone.run(UNEVEN, a, a, status=2).says("takes one table")


@pytest.mark.bulky
def test_columns_and_settings_that_would_give_nonsense_are_refused(lone, tmp_path):
    queries = write(tmp_path / "q.csv", "x,y\n0,10\n")
    points = write(tmp_path / "p.csv", "y,x\n10,0\n0,10\n")
    lone.run("nearest", queries, points, status=2).says("'y' is column #1 of", "but #2 of")
    assert lone.run("nearest", queries, points, "--column", "points=x,y").rows[1] == ["0", "0"]
    for flags, complaint in (
        (("--column", "value=x,y"), "'value' takes 1 column, but is bound to 2"),
        (("--set", "low=5"), "'high' is 1, but must be above low, which is 5"),
        (("--set", "bins=0"), "--set: 'bins' is 0"),
    ):
        lone.run("histogram", queries, *flags, status=2).says(complaint)
    plain = write(tmp_path / "plain.csv", "1,2,3,4\n")
    lone.run("n-body", plain, status=2).says("--column 'bodies=#1..#4'")
    option = write(tmp_path / "o.csv", "spot,strike,years,rate,volatility\n100,100,1,0.05,-0.2\n")
    assert lone.run("black-scholes", option).rows[1] == ["NaN", "NaN"]


def test_the_quickest_variant_is_found_once_and_its_trials_leave_no_trace(lab):
    """The variants differ a hundredfold."""
    home = lab.home(env={"POCL_MAX_PTHREAD_COUNT": "1"})
    table = write(lab.path / "in.csv", "x\n" + "".join(f"{i}\n" for i in range(100)))

    def run(rounds):
        flags = ("--set", f"rounds={rounds}", "--task-rows", 48, "--reduce", "seen=sum:1:seen.csv")
        result = home.run(UNEVEN, table, *flags, "--split-check", "no")
        assert result.column("x") == [str(i + 1) for i in range(100)]
        assert (lab.path / "seen.csv").read_text() == "seen\n100\n"
        return set(result.column("used"))

    assert run(10_000) == {"1"}
    (remembered,) = home.path.glob("cache/*/*.tuned")
    assert remembered.read_text() == "version=1 variant=1\n"
    assert run(0) == {"1"}
    for damaged in ("version=2 variant=1\n", "version=1 variant=3\n", ""):
        write(remembered, damaged)
        assert run(0) == {"100"}
    home.run(UNEVEN, table, "--local-size", 4, status=2).says("is tuned")


@pytest.mark.bulky
def test_unlike_devices_share_a_product_and_check_each_other(lab, cuda, tmp_path):  # noqa: F811
    submitter = lab.node("submitter")
    lab.node("cuda", "--beside-others", join=submitter, env=cuda, cold=True)
    case = cases.matmul(400, 9, 35)
    result, report = submitter.run_reported(*case.job("matmul", tmp_path), "--remote")
    case.check(result)
    assert (rows_by_peer(report), report["verification"]["row_bound"]) == ({"cuda": 400}, 0)

    lab.node("opencl", join=submitter)
    case = cases.matmul(1300, 9, 35)
    job = (*case.job("matmul", tmp_path), "--remote", "--task-rows", 128)

    def both_had_rows():
        """A short job may be over before one of them has compiled it."""
        result, report = submitter.run_reported(*job)
        case.check(result)
        assert report["verification"]["blacklisted"] == []
        return set(rows_by_peer(report)) == {"cuda", "opencl"}

    wait_for(both_had_rows, "both devices have had rows of one job")
