"""A pytest plugin that runs a lab's tests in this process, so that breakpoints and editors work."""

import functools
import random
from collections.abc import Generator
from pathlib import Path

import numpy as np
import pytest

from llmlabs.checking.local import LocalModule, load_locally
from llmlabs.checking.seeds import PUBLIC, seed_for
from llmlabs.checking.suite import MARKER
from llmlabs.course.lab import Lab


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--solution", action="store_true", help="test solutions/, not assignments/")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", MARKER)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None, None, None]:
    """Unwritten work gets a sentence, not a traceback, and unheeded advice is no failure."""
    __tracebackhide__ = True
    mark = item.get_closest_marker("grades")
    if mark is None or item.config.getoption("--solution"):
        return (yield)
    try:
        return (yield)
    except NotImplementedError:
        pytest.fail("Not written yet: the code reached `raise NotImplementedError`.", pytrace=False)
    except (Exception, pytest.fail.Exception):
        if mark.kwargs.get("points") == 0:
            pytest.xfail("Advice, which carries no points.")
        raise


@functools.cache
def _lab_of(test_file: Path) -> Lab:
    return Lab(test_file.parents[2], test_file.parent.name)


def _load(request: pytest.FixtureRequest, solution: bool) -> LocalModule:
    lab = _lab_of(request.path)
    if advice := lab.missing_packages():
        pytest.skip(advice.en)
    return load_locally(lab, solution=solution)


@pytest.fixture(scope="module")
def student(request: pytest.FixtureRequest) -> LocalModule:
    return _load(request, solution=request.config.getoption("--solution"))


@pytest.fixture(scope="module")
def solution(request: pytest.FixtureRequest) -> LocalModule:
    return _load(request, solution=True)


def _seed(request: pytest.FixtureRequest) -> int:
    return seed_for(PUBLIC, request.path.parent.name, request.node.name)


@pytest.fixture
def rng(request: pytest.FixtureRequest) -> np.random.Generator:
    return np.random.default_rng(_seed(request))


@pytest.fixture
def rand(request: pytest.FixtureRequest) -> random.Random:
    return random.Random(_seed(request))
