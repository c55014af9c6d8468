"""The counterexamples, each with the tests at its fault and the values of the input that they read."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from xml.etree.ElementTree import Element

from hcpn import Net, Term
from hcpn.drawing.labels.reasons import passed_tests
from hcpn.support.wording import counted
from hcpn.symbolic.paths import selection
from verification.counterexamples.evidence import Counterexample
from verification.counterexamples.verdicts import Verdicts
from verification.report.html.faults import Faults, Scene, Suspect, Test, operands_of
from verification.report.html.markup import MOST_LISTED, Content, facts, listed, tag
from verification.report.html.spelling import LabelledPrinter
from verification.report.html.texts import clipped
from verification.report.text import input_items, step_items

#: The word and the sign for what a test gives.
OUTCOMES = {True: ("holds", "✓"), False: ("fails", "✗"), None: ("undecided", "?")}


def counterexamples(report: Verdicts, faults: Faults, printer: LabelledPrinter) -> Iterator[Element]:
    earlier: dict[str, Counterexample] = {}
    for name, scenes in faults.items():
        found = report[name].counterexample
        assert found is not None
        rows: list[tuple[str, Content]] = [("Fault", found.message)]
        alike = (other for other, own in earlier.items() if (own.rules, own.runs) == (found.rules, found.runs))
        if other := next(alike, None):
            link = tag("a", other, href=f"#violated-{other}")
            rows.append(("Run", tag("div", "The same as for ", link, ".", *_buttons(name, scenes[0]))))
        else:
            rows += _evidence(report.net, name, found, scenes, printer)
        earlier[name] = found
        heading = tag("h3", tag("code", name), " is violated")
        yield tag("article", heading, facts(rows), id=f"violated-{name}", class_="violated")


def _evidence(
    net: Net, name: str, found: Counterexample, scenes: list[Scene], printer: LabelledPrinter
) -> Iterator[tuple[str, Content]]:
    suspects = _across_runs(scenes)
    if found.rules:
        described = [_suspect(suspects[rule], printer) for rule in found.rules if rule in suspects]
        others = [rule for rule in found.rules if rule not in suspects]
        rest = [listed(others, counted(len(others), "transition"))] if others else []
        yield "Look at", tag("div", tag("div", *described, class_="suspects"), *rest)
    shown: list[str] = []
    for number, scene in enumerate(scenes, start=1):
        if (items := input_items(net, found, scene.run)) != shown:
            is_record = isinstance(found.input_of(scene.run), dict)
            yield "Input", _input(items, _marks(net, found, suspects.values()) if is_record else {})
            shown = items
        steps = tag("div", tag("code", " → ".join(step_items(scene.run))), *_buttons(name, scene, number))
        yield f"Run {number}" if len(scenes) > 1 else "Run", steps


def _across_runs(scenes: list[Scene]) -> dict[str, Suspect]:
    """Return the suspects by name. Of two runs, each is taken from the first in which it fires."""
    if len(scenes) == 1:
        return {own.transition.name: own for own in scenes[0].suspects}
    numbered = reversed(list(enumerate(scenes, start=1)))
    fired = ((own, number) for number, scene in numbered for own in scene.suspects if own.step)
    return {own.transition.name: own._replace(state=f"{own.state} of run {number}") for own, number in fired}


def _buttons(name: str, scene: Scene, number: int = 1) -> list[Content]:
    """Return the buttons that open a run in the viewer. They are hidden until the script has started."""
    steps = {"Step through": "0"} | ({"Show the fault": "fault"} if scene.suspects else {})
    buttons = (
        tag("button", label, type="button", hidden="", data_run=f"{name}-{number}", data_step=step)
        for label, step in steps.items()
    )
    return [" ", tag("span", *buttons, class_="buttons")]


def _suspect(suspect: Suspect, printer: LabelledPrinter) -> Element:
    def item(test: Test) -> Element:
        word, sign = OUTCOMES[test.holds]
        parts = [tag("span", sign, role="img", aria_label=word), tag("code", clipped(printer.term(test.item)))]
        return tag("li", *parts, " ", tag("small", readings(test, printer)), class_=word)

    heading = tag("p", tag("code", suspect.transition.name), f" {suspect.state}")
    return tag("div", heading, tag("ul", *map(item, suspect.tests), class_="tests"))


def readings(test: Test, printer: LabelledPrinter) -> str:
    """Return the values that a test reads, as equations."""
    return clipped(", ".join(printer.reading(*operand) for operand in test.operands.items()))


def _marks(net: Net, found: Counterexample, suspects: Iterable[Suspect]) -> dict[int, str]:
    """Return "fails" or "tested" for each field of the input that the suspects test, by its position."""
    sort = net.flat.places[net.flat.place_position(str(found.input_place))].colour.sort
    tested: list[Term] = []
    failing: list[Term] = []
    for suspect in suspects:
        rule = suspect.transition.transition
        tested += passed_tests(rule, suspect.binding) if suspect.step else rule.guard
        failing += (test.item for test in suspect.tests if test.holds is False)
    return {
        path[0]: mark
        for mark, tests in (("tested", tested), ("fails", failing))
        for root, path in (selection(operand) for test in tests for operand in operands_of(test))
        if path and root.sort == sort
    }


def _input(items: list[str], marks: dict[int, str]) -> Element:
    """Return the input with the marked values first."""
    if not marks:
        return listed(items, counted(len(items), "feature"))
    order = sorted(marks, key=lambda position: (marks[position], position))
    marked = [tag("li", tag("mark", tag("code", items[position])), class_=marks[position]) for position in order]
    others = [item for position, item in enumerate(items) if position not in marks]
    key = "The tests above read only the values in bold." + " Those in red fail one." * ("fails" in marks.values())
    parts = [tag("ul", *marked, class_="inline")]
    if others:
        parts.append(listed(others, counted(len(others), "other feature"), MOST_LISTED - len(marked)))
    return tag("div", *parts, tag("small", key), class_="input")
