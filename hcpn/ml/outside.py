"""The names that reach outside a net, none of which is ever run.

A call that only draws or logs is erased. It gets the type `unit`, as do the files and canvases that it opens, so type
checking proves that nothing which the run computes depends on it. Any other such name is refused.
"""

from __future__ import annotations

import re

from hcpn.ml.meanings import LeftOut, Primitive, primitive
from hcpn.ml.timing import after
from hcpn.ml.types import PRIMITIVES, Unknown
from hcpn.terms.colours import UNIT, Enumeration
from hcpn.terms.operators import Op
from hcpn.terms.term import Term, term
from hcpn.terms.traversal import subterms
from hcpn.terms.world import PYTHON, WRITES

#: The types of what a call that is erased may open.
HANDLES = dict.fromkeys(["TextIO.outstream", "MSC.msc"], PRIMITIVES["unit"])

_STREAMS = ("TextIO.stdOut", "TextIO.stdErr")
_SHOWING = re.compile(
    r"print|TextIO\.(print|output1?|flushOut|closeOut|openOut|openAppend)|OS\.Path\.\w+|(Output|MSC|Visualize)\..*"
)
_REACHING = re.compile(
    r"(TextIO|BinIO|OS|Posix|Unix|Date|Timer|\w*Sock(et)?|ConnManagementLayer|\w*(SQL|Sql|DB|Database)\w*)\..*"
    r"|Time\.now|(open|accept|close)Connection|send|receive|canreceive|[\w']+\.input(_ms)?"
)
_DRIVING = re.compile(r"CPN'\w+\..*")


def look_up(name: str) -> Primitive | LeftOut | None:
    if name in _STREAMS:
        return primitive([], PRIMITIVES["unit"], lambda: term(())).but(erased=[name])
    if _SHOWING.fullmatch(name):
        return erased_call(name)
    if _REACHING.fullmatch(name):
        return LeftOut(refusal_of(name))
    return LeftOut(f"`{name}` drives CPN Tools itself") if _DRIVING.fullmatch(name) else None


def refusal_of(name: str) -> str:
    return f"`{name}` reaches outside the net, which hcpn never does"


def erased_call(name: str) -> Primitive:
    return IGNORING.but(erased=[name])


def _erased(argument: Term) -> Term:
    """What is left of a call: the assignments that its argument may make, and the exceptions that it may raise."""
    return after(argument, term(())) if argument.applies or can_change_the_run(argument) else term(())


def can_change_the_run(action: Term) -> bool:
    """Whether a term whose value nobody uses must still be evaluated."""
    return bool(action.effects & (WRITES | PYTHON)) or (action.may_fail and any(map(_can_raise, subterms([action]))))


def _can_raise(part: Term) -> bool:
    """Whether this operation itself can raise an exception. Finding a constant's name, as `mkstr` does, cannot."""
    match part.op, part.args:
        case Op.DIV | Op.MOD, (_, divisor):
            return divisor.op is not Op.CONSTANT or not divisor.payload
        case Op.BUILTIN, (names, position) if part.payload.name == "List.nth" and _numbers_a_constant(position):
            return names.op is not Op.LIST or len(names.args) < position.payload.colour.size
        case Op.BUILTIN, _ if part.payload.name == "valOf":
            return part.sort is not UNIT  # whether a log is open is no matter of the run
        case Op.BUILTIN, _:
            return bool(part.payload.is_partial) and not _numbers_a_constant(part)
    return part.op in (Op.HEAD, Op.TAIL)


def _numbers_a_constant(part: Term) -> bool:
    return part.op is Op.BUILTIN and part.payload.name == "ord" and isinstance(part.payload.colour, Enumeration)


#: A function that takes anything and does nothing.
IGNORING = primitive([Unknown()], PRIMITIVES["unit"], _erased).but(ignores_argument=True)
