"""Markings and steps in the spelling of figures, and a firing sequence as a table."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping

from hcpn.drawing.labels.legend import legend_of
from hcpn.drawing.labels.spelling import MarkingPrinter
from hcpn.drawing.tables import Column, Row, Table, folded_rows, html_table, latex_table
from hcpn.layout.folding import check_fold
from hcpn.net.flattening import FlatPlace, FlatTransition
from hcpn.semantics.trace import Trace
from hcpn.support.display import ROWS_SHOWN, as_html, as_latex
from hcpn.support.files import PathLike
from hcpn.support.wording import abridged
from hcpn.terms.colours import ColourSet, Value
from hcpn.terms.multiset import Multiset
from hcpn.terms.term import term

_COLUMNS = (
    Column("Step", 0.1),
    Column("Transition", 0.23, holds_names=True),
    Column("Binding", 0.27),
    Column("Changed places", 0.4, holds_names=True),
)
_WIDEST_VALUE = 16


@as_latex.register
def _trace_as_latex(trace: Trace, path: PathLike | None, fold: int | None) -> str:
    check_fold(fold)
    return latex_table(_trace_table(trace, fold), path)


@as_html.register
def _trace_as_html(trace: Trace) -> str:
    return html_table(_trace_table(trace, ROWS_SHOWN))


def _trace_table(trace: Trace, fold: int | None) -> Table:
    flat, labels = trace._net.flat, trace._net.cached(legend_of)
    printer, places, transitions = MarkingPrinter((), labels), short_names(flat.places), short_names(flat.transitions)

    def lines(marking: Iterable[tuple[str, Multiset]]) -> str:
        def line(place: str, tokens: Multiset) -> str:
            texts = token_texts(printer, tokens, flat.places[flat.place_position(place)].colour)
            return f"{places[place]}: {abridged(texts, separator=' ++ ') if texts else 'empty'}"

        return abridged((line(*each) for each in marking), separator="\n")

    def row(number: int) -> Row:
        step = trace.steps[number]
        binding = "\n".join(binding_items(printer, flat.transition(step.transition), step.binding))
        return str(number + 1), transitions[step.transition], binding, lines(step.changes.items())

    start = ("0", "", "", lines(each for each in trace.initial.items() if each[1]))
    ending = "Nothing is enabled at the end." if trace.dead else "The net can go on."
    return Table(_COLUMNS, [start, *folded_rows(range(len(trace.steps)), fold, row)], [ending])


def token_texts(printer: MarkingPrinter, tokens: Multiset, colour: ColourSet) -> list[str]:
    return [f"{count}`{printer.term(term(token, colour))}" for token, count in sorted(tokens.items())]


def binding_items(printer: MarkingPrinter, transition: FlatTransition, binding: Mapping[str, Value]) -> list[str]:
    """A binding as `name = value` items. Long values are left out, and a final ellipsis says so."""
    values = {v: printer.term(term(binding[v.name], v.colour)) for v in transition.transition.plan.variables}
    short = [f"{printer.term(v)} = {text}" for v, text in values.items() if len(text) <= _WIDEST_VALUE]
    return [*short, "…"] if 0 < len(short) < len(values) else short


def short_names(nodes: Iterable[FlatPlace | FlatTransition]) -> dict[str, str]:
    """Each node's name without its page path, where that is unique. A quoted name, which has a slash, stays whole."""
    own = {node.name: node.name if node.name.endswith('"') else node.name.rpartition("/")[2] for node in nodes}
    counts = Counter(own.values())
    return {path: name if counts[name] == 1 else path for path, name in own.items()}
