"""Files that CPN Tools and other tools saved, with the sizes that CPN Tools finds."""

import json
import runpy

import cpncheck
import pytest

import hcpn
import verification

pytestmark = pytest.mark.filterwarnings("ignore:.*left out")

#: To keep the tests quick.
MOST_STATES = 500


@pytest.fixture(scope="module")
def expected(shared):
    return json.loads((shared / "corpus/cpn/expected.json").read_text())


@pytest.fixture(scope="module")
def entries(shared, expected):
    listed = [entry for kind in ("known", "authored", "size_unknown") for entry in expected[kind]]
    return {shared / "corpus/cpn" / entry["file"]: entry for entry in listed}


@pytest.fixture(scope="module")
def untimed(shared, entries):
    paths = [path for path, entry in entries.items() if "timed" not in entry["features"]]
    return {path: hcpn.read(path) for path in [*paths, *sorted(shared.glob("corpus/nets/*.cpn"))]}


def sizes(net):
    space = verification.explore(net)
    return [space.states, space.edges, space.dead_markings]


def test_every_untimed_net_runs_and_so_does_every_timed_one(entries, untimed):
    timed = {path: hcpn.read(path) for path in entries.keys() - untimed.keys()}
    assert len(timed) == 3
    for path, net in (untimed | timed).items():
        assert hcpn.simulate(net, max_steps=50).steps, path


def test_known_sizes_hold_here_and_for_cpncheck_on_the_file_written_again(entries, untimed, tmp_path):
    small = [path for path in untimed if 0 < entries.get(path, {}).get("nodes", 0) <= MOST_STATES]
    assert len(small) == 12
    for path in small:
        known = [entries[path][size] for size in ("nodes", "arcs", "dead")]
        hcpn.write(untimed[path], tmp_path / "again.cpn")
        theirs = cpncheck.build_state_space(cpncheck.ColouredNet(cpncheck.CPNNet(tmp_path / "again.cpn")))
        assert sizes(untimed[path]) == known, path
        assert sizes(hcpn.read(tmp_path / "again.cpn")) == known, path
        assert [theirs.n_nodes, theirs.n_arcs, len(theirs.dead)] == known, path


def test_the_boosting_nets_have_the_sizes_that_cpn_tools_finds(shared, untimed):
    known = {"worked-2-stages": [5, 4], "worked-3-stages": [6, 5], "worked-3-channels": [126, 301]}
    known |= {"worked-missing-value": [5, 4], "pyruleanalyzer-iris": [731, 1946]}
    assert {name: sizes(untimed[shared / f"corpus/nets/{name}.cpn"])[:2] for name in known} == known


def test_editing_a_value_gives_the_published_sizes(shared, expected, tmp_path):
    for entry in expected["scaling"]:
        original = (shared / "corpus/cpn" / entry["file"]).read_bytes()
        for n, known in entry["sizes"].items():
            if known[0] <= MOST_STATES:
                (tmp_path / "net.cpn").write_bytes(original.replace(entry["edit"].encode(), f"val n = {n}".encode()))
                assert sizes(hcpn.read(tmp_path / "net.cpn"))[:2] == known, (entry["file"], n)


def test_a_net_written_again_passes_the_lint_and_keeps_its_nodes_where_they_were(shared, untimed, tmp_path):
    def outlines(net):
        """Nodes that lie on each other count once, since the writer moves them apart."""
        return {(node.centre, node.size) for module in net.modules for node in module.positions.nodes}

    faults = runpy.run_path(shared / "tools/cpn_lint.py")["faults"]
    for path, net in untimed.items():
        hcpn.write(net, tmp_path / "again.cpn")
        assert list(faults(tmp_path / "again.cpn")) == [], path
        assert outlines(hcpn.read(tmp_path / "again.cpn")) >= outlines(net), path
