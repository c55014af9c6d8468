import pytest
from threadpoolctl import threadpool_limits


@pytest.fixture(autouse=True, scope="module")
def one_thread():
    """The libraries' waiting threads spin, which is slow on a busy machine."""
    with threadpool_limits(1):
        yield
