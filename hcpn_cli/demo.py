"""The whole job on the iris data that scikit-learn ships."""

from __future__ import annotations

import math
from dataclasses import replace
from pathlib import Path

import skops.io
from sklearn.datasets import load_iris
from sklearn.ensemble import GradientBoostingClassifier

import boosting
import hcpn
from hcpn.support.files import atomic_output, make_folder
from hcpn.terms.operators import Op
from hcpn_cli.process import EXIT_OF_STATUS, Exit
from hcpn_cli.terminal import show
from verification import certify, verify

_TREE = "s_DT_2_1"
_PAGES = {"top": "s_GBDT", "channel": "s_channel_2", "tree": _TREE}


def run_demo(folder: Path) -> Exit:
    make_folder(folder)
    iris = load_iris()
    model = GradientBoostingClassifier(n_estimators=10, max_depth=2, random_state=0)
    model.fit(iris.data, iris.target_names[iris.target])
    names = [name.removesuffix(" (cm)") for name in iris.feature_names]
    net = boosting.to_net(model, sample=iris.data[0], feature_names=names)
    show(f"1. A GradientBoostingClassifier with 10 stages, trained on iris, compiles to\n   {net}\n")

    report = verify(net, model)
    show(f"2. The proof\n\n{report}\n")

    faulty, rule = _with_gap(net)
    refutation = verify(faulty)
    show(f"3. A planted fault: one threshold of {rule} in {_TREE} moves to the next double, which opens a gap.")
    same = (boosting.scores(faulty, iris.data) == model.decision_function(iris.data)).all(axis=1)
    show(f"   {same.sum()} of the {len(same)} training rows still get the model's scores. The prover says:\n")
    show(f"{refutation}\n")

    with atomic_output(folder / "model.skops") as stream:
        stream.write(skops.io.dumps(model))
    hcpn.write(net, folder / "model.pnml")
    hcpn.write(net, folder / "model.cpn")
    hcpn.write(faulty, folder / "faulty.pnml")
    counterexample = next((v.counterexample for v in refutation.properties if v.counterexample), None)
    figures = {
        **{name: hcpn.draw(net, page=page) for name, page in _PAGES.items()},
        "hierarchy": hcpn.draw(net, view="hierarchy"),
        "run": boosting.explain(net).draw(),
        **({"counterexample": counterexample.draw()} if counterexample else {}),
    }
    for name, figure in figures.items():
        figure.save(folder / f"{name}.svg")
    figures["tree"].save(folder / "tree.tex")
    certification = certify(net, folder / "certificate")
    show(f"4. A certificate, which a program that shares no code with hcpn has checked\n\n{certification}\n")

    show(f"5. In {folder}:")
    show("   model.skops   the model")
    show("   model.pnml    its net; faulty.pnml is the one with the gap")
    show("   model.cpn     the net for CPN Tools, which cannot import PNML")
    show("   certificate/  the net, its certificate and their checker")
    show(f"   {', '.join(f'{name}.svg' for name in figures)}")
    show("                 figures, each for one column of a paper; tree.tex is one of them in TikZ")
    return EXIT_OF_STATUS[report.status] if refutation.status == "violated" and certification else Exit.UNKNOWN


def _with_gap(net: hcpn.Net) -> tuple[hcpn.Net, str]:
    """The net with the last test of a tree's last rule, `feature > t`, raised by one ulp."""
    rule = net.module(_TREE).transitions[-1]
    *others, test = rule.guard
    assert test.op is Op.GT
    feature, threshold = test.args
    raised = feature > math.nextafter(threshold.payload, math.inf)
    return net.with_transition(_TREE, replace(rule, guard=(*others, raised))), rule.name
