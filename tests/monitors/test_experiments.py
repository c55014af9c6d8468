"""Replications, event logs, and the command that gives both."""

import csv
import gzip
import json
from datetime import timedelta
from pathlib import Path

import joblib
import pytest
from lxml import etree
from scipy import stats
from support.queues import mm1, three_jobs

import hcpn


def cases(content):
    """For each trace of a log, its name and the attributes of its events."""
    traces = etree.fromstring(content).iterfind("{http://www.xes-standard.org/}trace")
    return {own[0].get("value"): [{a.get("key"): a.get("value") for a in event} for event in own[1:]] for own in traces}


def test_the_intervals_are_students_and_cover_the_theory():
    net = mm1()
    runs = hcpn.replicate(net, 8, max_time=800, level=0.99)
    for name, theory in {"Queue": 0.5, "Busy": 0.5, "Wait": 1, "Served": 400}.items():
        own = runs.monitors[name]
        assert own.low < theory < own.high < 1.6 * theory
        assert (own.low, own.high) == pytest.approx(stats.t.interval(0.99, 7, own.mean, stats.sem(own.values)))
    again = hcpn.simulate(net, seed=runs.seeds[3], max_time=800)
    assert again.monitors["Wait"].max == runs.estimate("Wait", "max").values[3]
    assert not set(runs.seeds) & set(hcpn.replicate(net, 8, seed=1, max_steps=0).seeds)


@pytest.mark.parametrize("backend", ["loky", "threading"])
def test_workers_do_not_change_the_result(backend):
    net = hcpn.with_monitor(mm1(), "Mine", observe=lambda job: job[0], on="leave")
    with joblib.parallel_config(backend):
        assert (
            hcpn.replicate(net, 3, n_jobs=2, max_steps=90).to_dict() == hcpn.replicate(net, 3, max_steps=90).to_dict()
        )


def test_a_run_without_observations_has_no_mean_to_contribute():
    net = hcpn.with_monitor(three_jobs().build(), "Rare", observe=7, on="arrive", when="discrete (1, 4) = 1")
    runs = hcpn.replicate(net, 12)
    assert runs.monitors["Rare"].mean == 7
    assert 0 < len(runs.monitors["Rare"].values) < len(runs.estimate("Rare", "count").values)
    alone = json.dumps(hcpn.replicate(net, 1, max_steps=0).to_dict()["monitors"]["Rare"]["mean"], allow_nan=False)
    assert '"mean": null, "half_width": "inf"' in alone
    with pytest.raises(hcpn.NetError, match="between 0 and 1"):
        hcpn.replicate(net, 2, level=95)


def test_a_log_has_each_case_in_order(tmp_path):
    trace = hcpn.simulate(three_jobs().build())
    hcpn.write_log(trace, tmp_path / "log.xes.gz", case=["job.id", "n"], unit=timedelta(hours=1))
    log = cases(gzip.decompress((tmp_path / "log.xes.gz").read_bytes()))
    assert list(log) == ["1", "2", "3"]
    assert [(own["concept:name"], own["time:timestamp"][:13]) for own in log["2"]] == [
        ("arrive", "1970-01-01T02"),
        ("serve", "1970-01-01T05"),
        ("leave", "1970-01-01T09"),
    ]
    assert log["2"][1]["job"] == "{id = 2, since = 2}"


def test_text_stays_text_in_a_log(tmp_path):
    builder, name = hcpn.Builder(), hcpn.Variable("concept:name", hcpn.STRING)
    page = builder.module("Top")
    page.transition("<go>", inputs={page.place("p", hcpn.STRING, hcpn.term('"/>&é\x00')): name})
    hcpn.write_log(hcpn.simulate(builder.build()), tmp_path / "log.xes", case=name.name)
    ((case, (event,)),) = cases((tmp_path / "log.xes").read_bytes()).items()
    assert (case, event["concept_name"], event["concept:name"]) == ('"/>&é\\x00', case, "<go>")


@pytest.fixture
def simulate(command):
    hcpn.write(hcpn.with_monitor(three_jobs().build(), "Wait", observe="time () - #since job", on="serve"), "net.cpn")
    return lambda options: command(f"simulate net.cpn {options}")


def test_the_command_prints_and_saves_a_run(simulate):
    status, out, _ = simulate("--max-time 6 --json --observations waits.csv --log run.xes --case job.id")
    result = json.loads(out)
    assert (status, result["format_version"], result["time"], result["stopped_by"]) == (0, 1, 6, "max_time")
    assert (result["monitors"]["Wait"]["mean"], result["final"]["done"]) == (1.5, "1`1")
    rows = list(csv.reader(Path("waits.csv").read_text().splitlines()))
    assert rows == [["monitor", "step", "time", "value"], ["Wait", "2", "1", "0"], ["Wait", "6", "5", "3"]]
    assert list(cases(Path("run.xes").read_bytes())) == ["1", "2"]
    assert simulate("")[1].splitlines()[-1].split() == ["Wait", "3", "3", "9", "0", "6", "9"]
    assert "3 runs, stopped by dead (3); 90% confidence" in simulate("--replications 3 --level 0.9")[1]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--n-jobs 2", "for --replications"),
        ("--replications 2 --observations o.csv", "for one run"),
        ("--log run.xes", "needs --case"),
        ("--log run.csv --case n", "ends in .xes"),
        ("--log run.xes --case job.name", "no variable of a transition"),
    ],
)
def test_the_command_refuses_options_that_cannot_work(simulate, options, message):
    status, out, err = simulate(options)
    assert (status, out, message in err) == (2, "", True)
