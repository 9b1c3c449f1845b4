"""`peergrid sim run`, as a user types it."""

import json

import pytest

from harness import SAMPLES, write

SCENARIOS = SAMPLES / "sim"
FIXED_KEYS = {
    *("hosts", "simulated_seconds", "tasks", "accepted", "wrong", "executions"),
    *("lookups", "lookups_correct", "lookup_rounds_mean", "digest"),
}


def emulate(home, name, *flags):
    return json.loads(home.call("sim", "run", SCENARIOS / name, "--json", *flags).out)


@pytest.mark.parametrize("name", sorted(path.name for path in SCENARIOS.glob("*.xml")))
def test_every_scenario_runs_and_gives_the_fixed_keys(lone, name):
    result = emulate(lone, name, "--set", "hosts=12")
    assert result.keys() >= FIXED_KEYS
    assert result["hosts"] == 12
    assert result["lookups_correct"] + result["accepted"] > 0
    assert result["wrong"] == 0


def test_a_seed_gives_its_own_digest_in_every_process(lone):
    digests = [
        emulate(lone, "homes.xml", "--set", "hosts=8", "--seed", seed)["digest"]
        for seed in (7, 7, 8)
    ]
    assert digests[0] == digests[1] != digests[2]


def test_a_slow_uplink_still_carries_a_whole_table_about_once(lone):
    result = emulate(lone, "homes.xml", "--set", "hosts=20", "--set", "network.upload=512K")
    assert result["job_state"] == "done"
    assert 50 << 20 < result["submitter_bytes"] < 75 << 20


def test_without_json_it_is_a_table(lone, tmp_path):
    scenario = write(tmp_path / "one.xml", '<scenario hosts="1"><job rows="100"/></scenario>')
    table = dict(line.split() for line in lone.call("sim", "run", scenario).out.splitlines())
    assert table["job_state"] == "done"
    assert table["lookup_rounds_mean"] == "-"


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        (["run", "missing.xml"], "cannot open the scenario missing.xml"),
        (["run", SCENARIOS], "cannot read the scenario"),
        (["run", "/dev/zero"], "limit of 1 MiB"),
        (["walk", SCENARIOS / "homes.xml"], "use `sim run SCENARIO.xml`"),
        (["run", SCENARIOS / "homes.xml", "--set", "hosts"], "--set hosts: write KEY=VALUE"),
        (["run", SCENARIOS / "homes.xml", "--set", "host=5"], "unknown key 'host'"),
        (["run", SCENARIOS / "homes.xml", "--set", "net.loss=0"], "unknown element <net>"),
        (["run", SCENARIOS / "homes.xml", "--set", "routers.cone=1"], "add up to more than 1"),
        (["run", SCENARIOS / "homes.xml", "--seed", "x"], "--seed x: seed cannot be 'x'"),
    ],
)
def test_bad_input_is_named(lone, words, complaint):
    assert lone.call("sim", *words, status=2).says(complaint).out == ""
