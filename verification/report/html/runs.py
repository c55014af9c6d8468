"""Runs as data for the viewer. The engine fires them here; the viewer only shows what each step changed."""

from __future__ import annotations

from collections.abc import Iterable

from hcpn import Arc, FiringError, LimitError, Multiset, Net, Simulator, Step, Trace
from hcpn.net.flattening import FlatTransition
from hcpn.net.monitors import bound_by
from hcpn.terms.evaluation import Binding, evaluate_tokens
from hcpn.terms.inner_sorts import Stamped
from hcpn.terms.values import weight_of
from verification.counterexamples.verdicts import Verdicts
from verification.report.html.captions import Captions
from verification.report.html.counterexamples import OUTCOMES, readings
from verification.report.html.faults import Faults, Scene, Suspect
from verification.report.html.texts import Texts

#: A net that does not stop is run for so many steps more than it has transitions, or until its tokens weigh so much.
EXTRA_STEPS = 200
_MAX_WEIGHT = 1_000_000

_ILLUSTRATION = "The run is an illustration, and no part of any verdict."
_PLACEHOLDER = (
    "The input is a placeholder and no real case: every feature is 0, or its first category. "
    "To follow a real one, give the net a sample."
)


def runs_data(report: Verdicts, faults: Faults, texts: Texts, captions: Captions) -> dict[str, object]:
    writer = _RunWriter(report.net, texts)
    trace, obstacle = _random_run(report.net)
    title, about = "The sample's run", "It starts from the net's initial marking."
    if report.input_place is None:
        title = "A random run"
    elif captions.is_placeholder(trace.initial):
        title, about = "A run on a placeholder", _PLACEHOLDER
    ending = obstacle or captions.of_result(trace) or _without_result(report)
    writer.add("sample", title, f"{_ILLUSTRATION} {about}", ending, trace)
    for verdict in report.properties:
        if verdict.counterexample:
            writer.add_counterexample(verdict.name, verdict.counterexample.message, faults[verdict.name])
    return {"runs": writer.runs, "traces": writer.traces}


def _random_run(net: Net) -> tuple[Trace, str | None]:
    """Return the run of `hcpn.simulate`, or else its start and why it goes no further."""
    simulator, weight = Simulator(net), 0
    for _ in range(EXTRA_STEPS + net.flat.transition_count):
        try:
            step = simulator.step()
        except (FiringError, LimitError) as error:
            return simulator.trace, f"The next step fails: {error}"
        if step is None:
            return simulator.trace, None
        weight += sum(weight_of(token) for tokens in step.changes.values() for token in tokens)
        if weight > _MAX_WEIGHT:
            break
    return simulator.trace, "The run is cut here."


def _without_result(report: Verdicts) -> str:
    if report["terminates"].ok:
        return "The run is complete."
    lack = f", and {report.output_place} does not hold exactly one token" if report.output_place else ""
    return f"The run ends in a dead marking{lack}."


class _RunWriter:
    """Collects runs as data. Counterexamples often share their runs, so a run refers to a trace by its number."""

    def __init__(self, net: Net, texts: Texts) -> None:
        self._flat, self._texts = net.flat, texts
        self._pages = {instance: number for number, instance in enumerate(net.flat.instances)}
        self._numbers: dict[int, int] = {}
        self.runs: list[dict[str, object]] = []
        self.traces: list[dict[str, object]] = []

    def add_counterexample(self, name: str, message: str, scenes: list[Scene]) -> None:
        for number, (run, trace, suspects) in enumerate(scenes, start=1):
            title = f"Counterexample to {name}" + f", run {number} of {len(scenes)}" * (len(scenes) > 1)
            ending = "" if suspects else "The fault shows in this marking."
            if run.loop_start is not None:
                ending = "The loop can be repeated for ever."
            self.add(f"{name}-{number}", title, f"Fault: {message}.", ending, trace, run.loop_start, suspects)

    def add(
        self,
        key: str,
        title: str,
        about: str,
        ending: str,
        trace: Trace,
        loop_start: int | None = None,
        suspects: Iterable[Suspect] = (),
    ) -> None:
        if id(trace) not in self._numbers:
            self._numbers[id(trace)] = len(self.traces)
            marking = [self._tokens(place, tokens) for place, tokens in enumerate(trace.initial.tokens)]
            self.traces.append({"initial": marking, "steps": list(map(self._step, trace.steps))})
        self.runs.append(
            {
                "key": key,
                "title": title,
                "about": self._texts.of(about),
                "ending": self._texts.of(ending),
                "trace": self._numbers[id(trace)],
                "loopStart": loop_start,
                "suspects": list(map(self._suspect, suspects)),
            }
        )

    def _suspect(self, suspect: Suspect) -> list[object]:
        texts = self._texts
        tests = [
            (texts.term(test.item), *OUTCOMES[test.holds], texts.of(readings(test, texts.printer)))
            for test in suspect.tests
        ]
        return [self._element(suspect.transition, suspect.binding), suspect.state, tests]

    def _element(self, transition: FlatTransition, binding: Binding) -> list[object]:
        """Return the numbers of a transition's name, page and position among the nodes there, and its binding."""
        page, texts = transition.instance, self._texts
        node = len(page.module.substitutions) + page.transitions.index(transition)
        variables = (variable for variable in bound_by(transition.transition) if variable in binding)
        values = [(texts.of(own.name), texts.value(binding[own], own.colour)) for own in variables]
        return [texts.of(transition.name), self._pages[page], node, values]

    def _tokens(self, place: int, tokens: Multiset) -> object:
        colour = self._flat.places[place].colour
        return self._texts.tokens(tokens, colour, colour.timed)

    def _carried(self, fired: FlatTransition, arc: Arc, binding: Binding) -> object:
        """Return an arc's tokens without their delays, or None if only the run knew them, as with a draw."""
        if arc.inscription is None:
            return []
        if arc.inscription.effects:
            return None
        tokens, colour = evaluate_tokens(arc.inscription, binding), fired.instance.module.place(arc.place).colour
        return self._texts.tokens(tokens, colour, isinstance(arc.inscription.token_sort, Stamped))

    def _step(self, step: Step) -> list[object]:
        fired = self._flat.transition(step.transition)
        binding = {variable: step.binding[variable.name] for variable in bound_by(fired.transition)}
        changed = {self._flat.place_position(name): tokens for name, tokens in step.changes.items()}
        return [
            self._element(fired, binding),
            [(place, self._tokens(place, tokens)) for place, tokens in changed.items()],
            [self._carried(fired, arc, binding) for arc in fired.transition.arcs],
            self._texts.of(str(step.time) if self._flat.is_timed else ""),
        ]
