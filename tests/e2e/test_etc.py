"""`peergrid sim etc`: the heuristics on a file, and on random instances."""

import json

import pytest

from harness import shared, write

TIMES = [(4, 9, 7), (2, 5, 8), (6, 13, 10), (3, 4, 11), (9, 20, 12), (1, 6, 2)]
MAKESPANS = {
    "met": 25,
    "mct": 12,
    "min-min": 16,
    "max-min": 14,
    "sufferage": 15,
    "min-mean": 14,
    "min-var": 13,
    "min-load": 19,
    "hybrid": 12,
}


def etc(home, *arguments):
    return json.loads(home.call("sim", "etc", *arguments, "--json").out)


def study(home, flags):
    """Without the timings, which differ from run to run."""
    scores = etc(home, *flags.split())
    assert all(score.pop("seconds") >= 0 for score in scores.values())
    return scores


def makespan_of(assignment, times):
    loads = [0] * len(times[0])
    for peer, row in zip(assignment, times, strict=True):
        loads[peer] += row[peer]
    return max(loads)


@pytest.fixture
def matrix(tmp_path):
    return write(tmp_path / "m.etc", "6 3 0\n" + "".join(f"{t}\n" for row in TIMES for t in row))


def test_each_heuristic_reports_its_schedule(lone, matrix):
    result = etc(lone, matrix)
    assert {name: each["makespan"] for name, each in result.items()} == MAKESPANS
    for each in result.values():
        assert makespan_of(each["assignment"], TIMES) == each["makespan"]
        assert each["seconds"] >= 0
    assert result["hybrid"]["gain"] == 0.25


def test_a_matrix_may_be_written_in_rows_on_windows(lone, tmp_path):
    rows = "".join("\t".join(map(str, row)) + "\r\n" for row in TIMES)
    result = etc(lone, write(tmp_path / "rows.etc", f"\ufeff6 3\r\n{rows}\r\n"))
    assert {name: each["makespan"] for name, each in result.items()} == MAKESPANS


def test_the_table_has_the_chosen_heuristic_beside_min_min(lone, matrix):
    _, *lines = lone.call("sim", "etc", matrix, "--scheduler", "hybrid").out.splitlines()
    assert [line.split()[:3] for line in lines] == [
        ["min-min", "16", "+0.0%"],
        ["hybrid", "12", "+25.0%"],
    ]


def test_a_benchmark_file_is_read_whole(lone):
    result = etc(lone, shared("data/braun/u_c_hihi.0"))
    assert result["min-min"]["makespan"] == pytest.approx(8460675.003, abs=0.001)
    assert 7346524.2 < result["hybrid"]["makespan"] < result["min-min"]["makespan"]
    assert len(result["hybrid"]["assignment"]) == 512


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("", "line 1: start with the counts"),
        ("tasks,peers\n1,2\n", "line 1: start with the counts"),
        ("1\n2\n3\n4\n", "line 1: start with the counts"),
        ("1 2 3\n4\n", "line 1: start with the counts"),
        ("0 2 0\n", "line 1: 0 tasks on 2 peers"),
        ("4294967297 1 0\n1\n", "line 1: 4294967297 tasks"),
        ("100000 100000 0\n1\n", "line 1: 100000 tasks"),
        ("2 2 0\n1\n2\n3\n", "line 4: the file ends after 3 of the 4"),
        ("1 2 0\n1\n2\n\n3\n", "line 5: more than the 2"),
        *(
            (f"1 2 0\n1\n{time}\n", f"line 3: '{time}' is not a time")
            for time in ("x", "1,5", "0", "-1", "nan", "inf", "1e300")
        ),
    ],
)
def test_a_malformed_file_is_refused_with_its_line(lone, tmp_path, text, complaint):
    result = lone.call("sim", "etc", write(tmp_path / "bad.etc", text), "--json", status=2)
    assert not result.says(f"bad.etc, {complaint}").out


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        ("", "either a file or --random"),
        ("m.etc --random 5", "either a file or --random"),
        ("missing.etc", "cannot read missing.etc"),
        ("m.etc --seed 2", "--seed goes with --random"),
        ("--random 0", "--random 0"),
        ("--random 1 --tasks many", "--tasks many"),
        ("--random 1 --tasks 100000 --peers 100000", "times in all"),
        ("--random 1 --class x_hihi", "--class x_hihi"),
        ("--random 1 --arrivals nan", "--arrivals nan"),
        ("--random 1 --plans 0", "--plans 0"),
        ("--random 1 --scheduler best", "min-load, hybrid"),
        ("--random 1 --set hosts=3", "`sim etc` has no flag --set"),
    ],
)
def test_a_wrong_flag_is_named(lone, words, complaint):
    lone.call("sim", "etc", *words.split(), status=2).says(complaint)


def test_the_hybrid_leads_over_thousands_of_instances(lone):
    scores = study(lone, "--random 2000 --tasks 30 --peers 4 --plans 3")
    assert list(scores) == list(MAKESPANS)
    assert scores["min-min"]["gain"] == scores["min-min"]["worst_gain"] == 0
    assert scores["hybrid"]["gain"] > 0.05
    for measure in ("gain", "wins"):
        assert max(scores, key=lambda name: scores[name][measure]) == "hybrid"
    assert sum(score["wins"] for score in scores.values()) >= 2000


def test_the_seed_alone_decides_the_instances(lone):
    first = study(lone, "--random 12 --seed 7")
    assert study(lone, "--random 12 --seed 7") == first
    assert study(lone, "--random 12 --seed 8") != first
    few = study(lone, "--random 12 --seed 7 --scheduler hybrid")
    assert few["hybrid"]["makespan"] == first["hybrid"]["makespan"]


def test_the_last_arrival_ends_the_window(lone):
    flags = "--random 12 --scheduler mct --arrivals"
    at_once, spread = (study(lone, f"{flags} {x}")["mct"]["makespan"] for x in (0, 10))
    assert 10 * at_once < spread < 11 * at_once


def test_a_study_prints_a_table(lone):
    _, *lines = lone.call("sim", "etc", "--random", 2).out.splitlines()
    assert [line.split()[0] for line in lines] == list(MAKESPANS)
