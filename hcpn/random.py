"""Terms that draw a value, under the names and conventions of CPN Tools. All draw from the seed of the run.

Each use of such a term is a draw of its own. To use one value twice, give it to a variable in a code segment.
Python's own `random.random()` is called once, as the net is built, and so is a constant.
"""

from __future__ import annotations

from hcpn.support.errors import ColourError, FiringError, NetError
from hcpn.terms.basis import LIBRARY, builtin
from hcpn.terms.colours import ColourSet, List
from hcpn.terms.evaluation import evaluate
from hcpn.terms.operators import Op
from hcpn.terms.term import Term, term, to_list
from hcpn.terms.world import World

__all__ = [
    "bernoulli",
    "beta",
    "beta_pert",
    "binomial",
    "chisq",
    "choice",
    "discrete",
    "erlang",
    "exponential",
    "gamma",
    "normal",
    "poisson",
    "ran",
    "rayleigh",
    "student",
    "uniform",
    "weibull",
]


def bernoulli(probability: object) -> Term:
    """1 with this probability, and otherwise 0.

    >>> bernoulli(0.25)
    bernoulli(0.25)
    """
    return _draw("bernoulli", probability)


def binomial(trials: object, probability: object) -> Term:
    """The number of successes in independent trials.

    >>> binomial(10, 0.5)
    binomial(10, 0.5)
    """
    return _draw("binomial", trials, probability)


def poisson(mean: object) -> Term:
    """An integer from Poisson's distribution.

    >>> poisson(3)
    poisson(3.0)
    """
    return _draw("poisson", mean)


def discrete(low: object, high: object) -> Term:
    """An integer from `low` to `high`, both included.

    >>> discrete(1, 6)
    discrete(1, 6)
    """
    return _draw("discrete", low, high)


def uniform(low: object, high: object) -> Term:
    """A real between two bounds.

    >>> uniform(2, 3.5)
    uniform(2.0, 3.5)
    """
    return _draw("uniform", low, high)


def exponential(rate: object) -> Term:
    """A real with the mean `1 / rate`.

    >>> exponential(1 / 20)
    exponential(0.05)
    """
    return _draw("exponential", rate)


def erlang(phases: object, rate: object) -> Term:
    """The sum of so many exponential draws, each of this rate.

    >>> erlang(3, 0.5)
    erlang(3, 0.5)
    """
    return _draw("erlang", phases, rate)


def normal(mean: object, variance: object) -> Term:
    """A normal real. The second argument is the variance, not the standard deviation.

    >>> normal(10, 4)
    normal(10.0, 4.0)
    """
    return _draw("normal", mean, variance)


def gamma(rate: object, shape: object) -> Term:
    """A real with the mean `shape / rate`. The rate comes first.

    >>> gamma(0.5, 3)
    gamma(0.5, 3.0)
    """
    return _draw("gamma", rate, shape)


def weibull(scale: object, shape: object) -> Term:
    """A real from Weibull's distribution. The scale comes first.

    >>> weibull(100, 1.5)
    weibull(100.0, 1.5)
    """
    return _draw("weibull", scale, shape)


def rayleigh(scale: object) -> Term:
    """A real from Rayleigh's distribution.

    >>> rayleigh(2)
    rayleigh(2.0)
    """
    return _draw("rayleigh", scale)


def beta(a: object, b: object) -> Term:
    """A real between 0 and 1, with the mean `a / (a + b)`.

    >>> beta(2, 5)
    beta(2.0, 5.0)
    """
    return _draw("beta", a, b)


def beta_pert(low: object, high: object, mode: object) -> Term:
    """A real with the mean `(low + 4 * mode + high) / 6`, and a sixth of the range as its deviation.

    >>> beta_pert(1, 9, 3)
    beta_pert(1.0, 9.0, 3.0)
    """
    return _draw("beta_pert", low, high, mode)


def chisq(freedom: object) -> Term:
    """A real from the chi-squared distribution with so many degrees of freedom.

    >>> chisq(4)
    chisq(4)
    """
    return _draw("chisq", freedom)


def student(freedom: object) -> Term:
    """A real from Student's t distribution with so many degrees of freedom.

    >>> student(5)
    student(5)
    """
    return _draw("student", freedom)


def ran(colour: ColourSet) -> Term:
    """A colour of a finite colour set, each as likely as any other.

    >>> import hcpn
    >>> ran(hcpn.Int("DIE", 1, 6))
    DIE.ran()
    """
    if not isinstance(colour, ColourSet) or colour.size == float("inf"):
        raise ColourError(f"ran draws from a finite colour set, not from {colour}: try discrete, uniform or choice")
    return builtin("ran", colour=colour)


def choice(items: object, colour: ColourSet | None = None) -> Term:
    """An element of a list, or a token of a multiset. `colour` is their colour set, if that is not evident.

    This is `random` in CPN ML.

    >>> choice([10, 10, 25])
    random([10, 10, 25])
    """
    if isinstance(items, list | tuple | range) and items:
        items = term(list(items), None if colour is None else List("", colour))
    if not (isinstance(items, Term) and isinstance(to_list(items).sort, List)):
        raise ColourError(f"choice draws from a list that is not empty, or from a multiset, not from {items!r}")
    return builtin("random", items)


def _draw(name: str, *arguments: object) -> Term:
    """The call of a distribution. Constant parameters are tried at once, so that a bad one is found where it stands."""
    try:
        call = builtin(name, *map(term, arguments, LIBRARY[name].parameters))
        if all(own.op is Op.CONSTANT for own in call.args):
            with World().entered():
                evaluate(call)
    except ColourError as error:
        raise ColourError(f"{name}: {error}") from None
    except FiringError as error:
        raise NetError(str(error)) from None
    return call
