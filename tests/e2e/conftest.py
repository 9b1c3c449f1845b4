"""A compile costs a second or two, so the tests of a file share what they can."""

from contextlib import closing

import pytest

from harness import Lab


@pytest.fixture(scope="module")
def shared_lab():
    with closing(Lab()) as lab:
        yield lab


@pytest.fixture
def lab():
    with closing(Lab()) as lab:
        yield lab


@pytest.fixture(scope="module")
def lone(shared_lab):
    """A home with no node."""
    return shared_lab.home()
