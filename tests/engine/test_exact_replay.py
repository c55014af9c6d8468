"""A replay is the recorded run, or an error."""

import copy

import pytest
from formats.cpn_files import arc, document, ids, ml, page, place, trans

import hcpn
from hcpn import Simulator


def counter(folder, guard="", taken="n", start="0"):
    nodes = place("p", "INT", "0") + trans("t", cond=guard)
    arcs = arc("p", "PtoT", "t", taken) + arc("p", "TtoP", "t", "n + !total")
    total = f"<globref>{ids('total')}{ml(start)}</globref>"
    (folder / "net.cpn").write_text(document(page("Top", nodes, arcs), declarations=total))
    return hcpn.read(folder / "net.cpn")


@pytest.mark.parametrize("inscriptions", [{"guard": "[(inc total; true)]"}, {"taken": "1`n ++ (inc total; empty)"}])
def test_a_net_that_assigns_while_it_searches_is_not_replayed_but_is_copied(tmp_path, inscriptions):
    simulator = Simulator(net := counter(tmp_path, **inscriptions))
    with pytest.raises(hcpn.FiringError, match="of t assigns to a reference"):
        Simulator(net).fire(simulator.step())
    assert copy.deepcopy(simulator).step() == simulator.step()


def test_a_monitor_that_draws_into_the_net_is_not_replayed(tmp_path):
    net = hcpn.with_monitor(counter(tmp_path), "Noise", observe="(total := discrete (1, 999); 1)")
    with pytest.raises(hcpn.FiringError, match="monitor Noise draws"):
        Simulator(net).fire(Simulator(net).step())


def test_a_step_that_has_another_outcome_is_an_error(tmp_path):
    net = counter(tmp_path, start="discrete (1, 999)")
    step = Simulator(net, seed=1).step()
    assert Simulator(net, seed=1).fire(step) == step
    with pytest.raises(hcpn.FiringError, match="not as recorded"):
        Simulator(net, seed=2).fire(step)
