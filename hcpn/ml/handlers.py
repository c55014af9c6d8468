"""Which exception a name stands for, after `raise` or in a pattern of `handle`.

An exception is known by its label alone. Of what one carries, only the message of `Fail` is kept.
"""

from __future__ import annotations

from collections.abc import Callable

from hcpn.ml import syntax, types
from hcpn.ml.meanings import DeclaredException, Definition, LeftOut, Local
from hcpn.ml.spellings import EXCEPTIONS
from hcpn.ml.syntax import Name, Node, Unsupported
from hcpn.terms.basis.control import ANY_EXCEPTION, exception_of
from hcpn.terms.colours import STRING

LookUp = Callable[[str], object]


def raised_by(name: Name, look_up: LookUp) -> str:
    if isinstance(look_up(name.text), Local | Definition | LeftOut):
        raise Unsupported(name.at, "hcpn raises an exception only by its declared name")
    return _label(name, look_up) or name.text


def caught_by(pattern: Node, look_up: LookUp) -> tuple[str, dict[str, Local | LeftOut]]:
    """The exception that a pattern catches, and the names that it binds."""
    match pattern:
        case syntax.Wildcard():
            return ANY_EXCEPTION, {}
        case Name() if label := _label(pattern, look_up):
            return label, {}
        case Name(text=text) if "." not in text and not text[0].isupper():  # else an exception that hcpn never raises
            return ANY_EXCEPTION, {text: LeftOut(f"hcpn does not keep the exception {text} as a value")}
        case syntax.Apply(function=Name() as name, argument=carried) if label := _label(name, look_up):
            match carried:
                case syntax.Wildcard():
                    return label, {}
                case Name(text=text) if label == "Fail":
                    return label, {text: Local(text, types.Scheme(types.STRING))}
                case Name(text=text) if not getattr(look_up(text), "label", ""):
                    return label, {text: LeftOut(f"hcpn does not keep what the exception {name.text} carries")}
                case syntax.Literal(value=reason) if label == "Fail" and carried.sort is STRING:
                    if (meant := exception_of(reason)) != "Fail":  # as hcpn writes a handler
                        return meant, {}
    raise Unsupported(pattern.at, "hcpn catches by `_`, or by the name of an exception that it can raise")


def _label(name: Name, look_up: LookUp) -> str | None:
    if isinstance(known := look_up(name.text), DeclaredException):
        return known.label
    if isinstance(known, LeftOut) and known.is_constructor:
        raise Unsupported(name.at, known.reason)
    return plain if (plain := name.text.rpartition(".")[2]) in EXCEPTIONS else None
