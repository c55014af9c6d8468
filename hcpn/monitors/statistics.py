"""CPN Tools' statistics of a monitor's observations, in constant memory.

Squared deviations are summed by Welford's method, in West's form for weights (Communications of the ACM 22(9), 1979).
"""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

from hcpn.support.errors import NetError
from hcpn.terms.world import Time

if TYPE_CHECKING:
    from numpy.typing import NDArray

#: The statistics that tables and JSON show.
REPORTED = ("count", "mean", "variance", "min", "max", "sum")


class Statistics:
    """What one monitor has observed: `count`, `sum`, `min`, `max`, `first`, `last`, and the properties below.

    If it is `timed`, each value is weighed by the time for which it held. What has no value yet is 0.

    >>> waits = Statistics()
    >>> for step, wait in enumerate([0, 1, 2, 5]):
    ...     waits.add(step, 0, wait)
    >>> waits.count, waits.mean, waits.max
    (4, 2.0, 5)
    """

    def __init__(self, timed: bool = False, keeps_observations: bool = False) -> None:
        self.timed = timed
        self.count = 0
        self.sum: float = 0
        self.min: float = 0
        self.max: float = 0
        self.first: float = 0
        self.last: float = 0
        #: The sum of the squared deviations from the mean.
        self.ssd = 0.0
        #: The times of the first and the last observation.
        self.start_time: Time = 0
        self.last_time: Time = 0
        self._weighed_until: Time = 0
        self._weight: float = 0
        self._running_mean = 0.0
        self._rows: list[float] | None = [] if keeps_observations else None

    def add(self, step: int, time: Time, value: float) -> None:
        if not self.count:
            self.first = self.min = self.max = value
            self.start_time = self._weighed_until = time
        elif value > self.max:
            self.max = value
        elif value < self.min:
            self.min = value
        if self.timed:
            self.advance(time)
        else:
            self._weigh(value, 1)
        self.count += 1
        self.last, self.last_time = value, time
        if self._rows is not None:
            self._rows += step, time, value

    def advance(self, time: Time) -> None:
        """Let the last value hold until this time."""
        if time > self._weighed_until and self.count and self.timed:
            self._weigh(self.last, time - self._weighed_until)
            self._weighed_until = time

    def _weigh(self, value: float, weight: float) -> None:
        before = self._weight
        self._weight = total = before + weight
        self.sum += weight * value
        deviation = value - self._running_mean
        shift = deviation * (weight / total)
        self._running_mean += shift
        self.ssd += before * deviation * shift

    def has(self, statistic: str) -> bool:
        """Whether there are enough observations for a statistic, which otherwise is 0."""
        is_enough = {"count": True, "sum": True, "mean": self._weight > 0, "variance": self._weight > 1}
        return is_enough.get(statistic, self.count > 0)

    def copy(self) -> Statistics:
        twin = Statistics()
        vars(twin).update(vars(self), _rows=None if self._rows is None else self._rows.copy())
        return twin

    @property
    def mean(self) -> float:
        """The mean of the values; if timed, over the time since the first observation."""
        return self.sum / self._weight if self._weight else 0.0

    @property
    def variance(self) -> float:
        """As in CPN Tools, the divisor is one less than the count; if timed, one less than the time."""
        return self.ssd / (self._weight - 1) if self._weight > 1 else 0.0

    @property
    def std(self) -> float:
        """The standard deviation."""
        return math.sqrt(self.variance)

    @property
    def ss(self) -> float:
        return self.ssd + self.sum * self.mean

    @property
    def interval(self) -> Time:
        return self._weighed_until - self.start_time

    @property
    def observations(self) -> dict[str, NDArray[Any]]:
        """The arrays `step`, `time` and `value`, for a data frame or a plot. A run keeps them only on request."""
        import numpy as np

        if self._rows is None:
            raise NetError("the run has kept no observations: simulate it with observations=True")
        return {name: np.array(self._rows[column::3]) for column, name in enumerate(("step", "time", "value"))}

    def to_dict(self) -> dict[str, float]:
        """The count, mean, variance, min, max and sum."""
        return {name: getattr(self, name) for name in REPORTED}

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Statistics) and vars(self) == vars(other)

    __hash__ = None  # type: ignore[assignment]

    def __repr__(self) -> str:
        return f"<Statistics: {', '.join(f'{name} {value:.6g}' for name, value in self.to_dict().items())}>"
