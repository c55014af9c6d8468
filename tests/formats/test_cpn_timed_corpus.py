"""Timed nets against the runs of CPN Tools' simulator, as they are read and once they are written again."""

import json
import runpy

import pytest
from lxml import etree

import hcpn
from hcpn.ml.scope import Scope
from hcpn.net.flattening import marked

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

#: The public models whose runs depend on what is outside them, and the first such call in each.
REACHING = {
    "DiningPhilosophers_COMM": "ConnManagementLayer.send",
    "SimpleProtocol_IO": "TextIO.openIn",
    "SimpleProtocol_MSC": "MSC.startEvent",
}


@pytest.fixture
def again(shared, tmp_path):
    faults = runpy.run_path(shared / "tools/cpn_lint.py")["faults"]

    def again(net):
        """The lint sees the file without its options, since the DTD lacks values that CPN Tools saves in them."""
        hcpn.write(net, tmp_path / "again.cpn")
        tree = etree.parse(tmp_path / "again.cpn")
        etree.strip_elements(tree, "option")
        tree.write(tmp_path / "linted.cpn")
        assert list(faults(tmp_path / "linted.cpn")) == []
        return hcpn.read(tmp_path / "again.cpn")

    return again


def ending(net, steps, time, final):
    """What CPN Tools reports of a run, with its markings as multisets."""
    scope, markings = Scope(net.declarations, real_time=net.real_time), {}
    for path, text in final.items():
        colour = net.flat.places[net.flat.place_position(name := path.removeprefix("Top."))].colour
        markings[name] = marked(name, hcpn.Place(name, colour, scope.marking(text, colour)), net.flat.start).initial
    return steps, time, frozenset(markings.items())


def test_runs_end_as_in_cpn_tools(shared, again):
    expected = json.loads((shared / "corpus/timed/expected.json").read_text())
    runs = {name: own for name, own in expected.items() if "final" in own or "outcomes" in own}
    assert len(runs) == 16
    for name, entry in runs.items():
        outcomes, limit = entry.get("outcomes", [entry]), entry["steps"] if "stopped_by" in entry else None
        for net in (first := hcpn.read(shared / "corpus/timed" / name), again(first)):
            traces = [hcpn.simulate(net, seed=seed, max_steps=limit) for seed in range(len(outcomes) ** 2 * 3)]
            seen = {(len(own.steps), own.time, frozenset(own.final.items())) for own in traces}
            assert seen == {ending(net, own["steps"], own["time"], own["final"]) for own in outcomes}, name
            last_steps = {own.get("last_step_time", own["time"]) for own in outcomes}
            assert {own.steps[-1].time for own in traces} == last_steps, name


def test_public_models_run_alike_once_they_are_written_again(shared, again):
    paths = [path for path in shared.glob("corpus/cpn/simulation/*.gz") if path.name.split(".")[0] not in REACHING]
    assert len(paths) == 16
    for path in paths:
        net = hcpn.read(path)
        first, second = (hcpn.simulate(own, max_steps=100) for own in (net, again(net)))
        assert len(first.steps) == 100 or (first.steps and first.dead), path
        assert [step.time for step in first.steps] == [step.time for step in second.steps], path
        assert [own.size for own in first.final.values()] == [own.size for own in second.final.values()], path


@pytest.mark.parametrize("name", REACHING)
def test_a_model_that_needs_the_outside_is_refused_by_name(shared, name):
    with pytest.raises(hcpn.FormatError, match=rf"code segment.*`{REACHING[name]}`"):
        hcpn.read(shared / f"corpus/cpn/simulation/{name}.cpn.gz")
