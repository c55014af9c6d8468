import itertools
import math

from hypothesis import given
from hypothesis import strategies as st

from hcpn.structure.guard_index import GuardIndex

ENDS = [-math.inf, 1.0, math.nextafter(1.0, 2), 2.0, 3.0, math.inf]
POINTS = list(itertools.product([*ENDS, 0.0, 1.5, 2.5, 4.0], repeat=2))
SPANS = st.tuples(st.sampled_from(ENDS), st.sampled_from(ENDS)).map(lambda ends: tuple(sorted(ends)))
BOXES = st.lists(st.none() | st.dictionaries(st.sampled_from([0, 1]), SPANS), max_size=8)


def contains(box, point):
    return box is not None and all(low <= point[axis] <= high for axis, (low, high) in box.items())


@given(BOXES)
def test_the_cells_partition_the_plane_and_list_the_boxes_of_each_point(boxes):
    index = GuardIndex(boxes)
    holding = [[i for i, box in enumerate(boxes) if contains(box, point)] for point in POINTS]
    for point, expected in zip(POINTS, holding, strict=True):
        (cell,) = (cell for cell in index.cells if contains(cell.region, point))
        assert sorted(cell.members) == sorted(index.lookup(point.__getitem__)) == expected
    assert index.is_partition == all(len(found) == 1 for found in holding)


def test_boxes_that_would_need_exponentially_many_cells_are_left_unsettled():
    boxes = [{axis: (0.0, 1.0)} for axis in range(40)]
    index = GuardIndex(boxes)
    assert len(index.cells) < 3000
    assert not all(cell.settled for cell in index.cells)
    assert set(index.lookup(lambda _: 0.5)) == set(range(40))
