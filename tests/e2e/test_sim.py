"""`peergrid sim run`, as a user types it."""

import json
from html.parser import HTMLParser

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
    text = (SCENARIOS / name).read_text()
    assert result["wrong"] == 0 or "saboteurs=" in text or name == "emboinc.xml"


@pytest.mark.bulky
@pytest.mark.parametrize(
    ("name", "keys", "wrong", "executions"),
    [
        ("sabotage.xml", "devices.saboteurs=0", (0, 0), (1.17, 1.21)),
        ("sabotage.xml", "", (0, 20), (1.19, 1.26)),
        ("collusion.xml", "", (1, 96), (1.3, 1.46)),
        ("collusion.xml", "devices.lying=1 devices.lies=7", (30, 130), (1.18, 1.23)),
        ("collusion.xml", "policy=strict", (0, 0), (2.05, 2.2)),
        ("collusion.xml", "policy=m=2 devices.lying=1", (2600, 3000), (2.43, 2.49)),
        ("collusion.xml", "policy=credibility", (0, 5), (2.35, 2.5)),
        ("collusion.xml", "policy=credibility devices.passes=35", (50, 150), (1.19, 1.32)),
    ],
)
def test_policies_come_near_the_reference_figures(lone, name, keys, wrong, executions):
    result = emulate(lone, name, *(word for key in keys.split() for word in ("--set", key)))
    assert result["accepted"] == 10_000
    assert wrong[0] <= result["wrong"] <= wrong[1]
    assert executions[0] <= result["executions"] / 10_000 <= executions[1]
    if "policy" not in keys:
        assert result["task_bound"] == pytest.approx(0.009643, abs=1e-6)


@pytest.mark.bulky
def test_voters_chosen_by_group_settle_more_tasks_than_one_choice_for_all(lone):
    by_group, swarm_wide = (
        emulate(lone, "groups-voting.xml", "--set", f"one_group={side}") for side in (0, 1)
    )
    assert by_group["accepted"] > 1.3 * swarm_wide["accepted"]
    assert by_group["wrong"] < 0.04 * by_group["accepted"]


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


TRACED = """<scenario hosts="3" join="10" settle="10">
  <group name="lab" trace="hosts.csv" speed="2"/>
  <application name="traced" trace="jobs.csv" task_rows="1" row_cost="1"/>
  <application name="drawn" jobs="3" start="10m" interval="uniform(1m,2m)" rows="uniform(5,9)"
               task_rows="1" row_cost="1" require="memory=4G"/>
</scenario>"""


def traced(folder, hosts="owner,speed,memory\n1,1,\n1,,\n2,5,1G\n"):
    write(folder / "hosts.csv", hosts)
    write(folder / "jobs.csv", "start;rows\n0;80\n5m;800\n")
    return write(folder / "traced.xml", TRACED)


def test_hosts_and_jobs_come_from_traces_and_distributions(lone, tmp_path):
    result = emulate(lone, traced(tmp_path))
    assert (result["owners"], result["jobs_done"], result["stopped_by"]) == (2, 5, "jobs")
    first, second, *drawn = result["jobs"]
    assert (first["accepted"], second["start"]) == (80, 300)
    assert second["throughput"] == pytest.approx(1 + 2 + 5, rel=0.05)
    assert all(5 <= job["accepted"] <= 9 and job["donors"] <= 2 for job in drawn)
    assert [app["starvation"]["unfit"] > 0 for app in result["applications"]] == [False, True]


@pytest.mark.parametrize(
    ("hosts", "complaint"),
    [
        ("speed\n1\nfast\n", "hosts.csv: row 2: speed cannot be 'fast'"),
        ("sped\n1\n", "hosts.csv:1: unknown key 'sped'"),
        ("speed,speed\n1,2\n", "two columns are headed 'speed'"),
        ("speed\n", "a header and 1 to"),
    ],
)
def test_a_fault_in_a_trace_is_named(lone, tmp_path, hosts, complaint):
    lone.call("sim", "run", traced(tmp_path, hosts), status=2).says(complaint)


def test_a_trace_may_come_from_a_spreadsheet(lone, tmp_path):
    plain = emulate(lone, traced(tmp_path, "owner,speed\n1,1.5\n1,\n2,5\n"))
    saved = emulate(lone, traced(tmp_path, "Owner;Speed\r\n1,0;1,5\r\n1,0;NA\r\n2,0;5\r\n"))
    assert saved["digest"] == plain["digest"]


def test_a_job_trace_cannot_describe_the_submitter(lone, tmp_path):
    scenario = traced(tmp_path)
    write(tmp_path / "jobs.csv", "rows,speed\n1,2\n")
    lone.call("sim", "run", scenario, status=2).says("cannot be in its trace")


def test_a_sweep_runs_the_cross_product(lone, tmp_path):
    flags = ("--set", "hosts=3:6:3", "--set", "group.lab.speed=2,uniform(3,4)", "--seed", 5)
    runs = emulate(lone, traced(tmp_path), *flags)
    assert [(run["hosts"], run["seed"], run["set"]["group.lab.speed"]) for run in runs] == [
        (hosts, 5, speed) for hosts in (3, 6) for speed in ("2", "uniform(3,4)")
    ]
    assert runs[0]["digest"] == emulate(lone, traced(tmp_path), "--seed", 5)["digest"]
    assert len(lone.call("sim", "run", traced(tmp_path), *flags).out.splitlines()) == 5


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.attributes, self.texts = [], set(), []
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes.update(name for name, _ in attributes)

    def handle_data(self, text):
        self.texts.append(text)


def test_the_page_has_plots_needs_nothing_else_and_keeps_text_as_text(lone, tmp_path):
    scenario = traced(tmp_path).rename(tmp_path / "<script>.xml")
    emulate(lone, scenario, "--html", tmp_path / "page.html", "--set", "policy=grouped,eager")
    page = Page((tmp_path / "page.html").read_text())
    assert page.tags.count("svg") >= 10
    assert {"polyline", "rect", "table"} <= set(page.tags)
    assert "script" not in page.tags
    assert not page.attributes & {"src", "href"}
    assert {"<script>.xml", "policy=eager"} <= set(page.texts)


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
        (["run", SCENARIOS / "homes.xml", "--set", "group.x.speed=1"], "the name of a <group>"),
        (["run", SCENARIOS / "emboinc.xml", "--set", "hosts=46000,0"], "hosts cannot be '0'"),
        (["run", SCENARIOS / "homes.xml", "--set", "join=1m:2h:1m"], "in one unit"),
        (["run", SCENARIOS / "homes.xml", "--seed", "1,2", "--set", "seed=5"], "give it once"),
        (["run", SCENARIOS / "homes.xml", "--seed", "1:9:0"], "a range rises"),
        (["run", SCENARIOS / "homes.xml", "--seed", "x"], "--seed x: seed cannot be 'x'"),
    ],
)
def test_bad_input_is_named(lone, words, complaint):
    assert lone.call("sim", *words, status=2).says(complaint).out == ""
