"""CPN ML's library, beyond the operators that the analyses reason about.

In ML a multiset is a list, so these functions take and give lists.
"""

from __future__ import annotations

import copyreg

from hcpn.support.errors import NetError
from hcpn.terms.basis import chance, clock, colour_sets, control, lists, numbers, statistics, strings
from hcpn.terms.basis.signatures import Builtin
from hcpn.terms.colours import ColourSet
from hcpn.terms.operators import Op
from hcpn.terms.term import Term, make, to_list

__all__ = ["LIBRARY", "Builtin", "builtin", "find_builtin"]

_MODULES = (chance, clock, control, lists, numbers, statistics, strings)
LIBRARY = {entry.name: entry for module in _MODULES for entry in module.BUILTINS}


def builtin(name: str, *operands: Term, colour: ColourSet | None = None) -> Term:
    """A call of a library function. `colour` is the colour set that owns it, or the sort that `raise` stands for.

    >>> from hcpn import term
    >>> builtin("List.nth", term([4, 5]), term(1))
    List.nth([4, 5], 1)
    """
    return make(Op.BUILTIN, tuple(map(to_list, operands)), find_builtin(name, colour))


def find_builtin(name: str, colour: ColourSet | None = None) -> Builtin:
    found = LIBRARY.get(name) if colour is None else colour_sets.function_of(colour, name)
    if found is None:
        raise NetError(f"{'the library' if colour is None else colour} has no function {name}")
    return found


# A builtin holds a lambda, so it is pickled and copied by its name.
copyreg.pickle(Builtin, lambda entry: (find_builtin, (entry.name, entry.colour)))
