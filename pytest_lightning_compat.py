"""The pytest plugin of lightning-compat. docs/testing.md is its manual.

pytest loads it into every run, so it imports nothing of `compat` until a marker, a fixture or an option asks.
"""

from __future__ import annotations

from collections.abc import Callable, Generator
from contextlib import AbstractContextManager, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from compat.testing import FitResult
    from compat.testing.session import Session

_MARKER = "compat_release"
_SESSION = pytest.StashKey["Session"]()
_TEST_FILES = pytest.StashKey[set[Path]]()


def pytest_addoption(parser: pytest.Parser) -> None:
    everywhere = "imitate this old PyTorch Lightning release in conftest.py and in tests without the marker"
    group = parser.getgroup("lightning-compat")
    group.addoption("--compat-release", metavar="X", help=everywhere)
    group.addoption(
        "--compat-update-golden",
        action="store_true",
        help="write the traces of compat_golden that are missing or differ",
    )
    parser.addini(_MARKER, everywhere)


def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    if release := early_config.known_args_namespace.compat_release or early_config.getini(_MARKER):
        _session(early_config).install_for_all(release)


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers", f"{_MARKER}(*releases, **options): run the test on each of these old releases of PyTorch Lightning"
    )


def _session(config: pytest.Config) -> Session:
    if _SESSION not in config.stash:
        from compat.testing.session import Session

        config.stash[_SESSION] = Session(config, config.stash.setdefault(_TEST_FILES, set()))
    return config.stash[_SESSION]


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector: pytest.Collector) -> Generator[None, Any, Any]:
    if isinstance(collector, pytest.Module):
        collector.config.stash.setdefault(_TEST_FILES, set()).add(collector.path)
        if _looks_marked(collector.path):
            with _session(collector.config).collecting(collector):
                return (yield)
    return (yield)


def _looks_marked(file: Path) -> bool:
    with suppress(OSError):
        return f"mark.{_MARKER}".encode() in file.read_bytes()
    return False


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    if mark := metafunc.definition.get_closest_marker(_MARKER):
        _session(metafunc.config).parametrize(metafunc, mark)


# Around the set-up and the teardown of all fixtures, whatever their scope.


@pytest.hookimpl(wrapper=True, trylast=True)
def pytest_runtest_setup(item: pytest.Item) -> Generator[None, None, None]:
    if _SESSION in item.config.stash or item.get_closest_marker(_MARKER):
        _session(item.config).start(item)
    return (yield)


@pytest.hookimpl(wrapper=True, trylast=True)
def pytest_runtest_teardown(item: pytest.Item, nextitem: pytest.Item | None) -> Generator[None, None, None]:
    try:
        return (yield)
    finally:
        if _SESSION in item.config.stash:
            _session(item.config).end(item, nextitem)


def pytest_fixture_setup(fixturedef: pytest.FixtureDef[Any], request: pytest.FixtureRequest) -> None:
    if _SESSION in request.config.stash:
        _session(request.config).note_fixture(fixturedef, request)


@pytest.fixture(scope="module")
def compat_release() -> str | None:
    """The old release that this test runs on, such as "0.9.0"."""
    from compat.launch.install import current_release

    return current_release()


@pytest.fixture
def compat_fit(tmp_path: Path) -> Callable[..., FitResult]:
    """`compat.testing.fit`, with the Trainer's files in `tmp_path`."""
    from compat.testing import fit

    return partial(fit, default_root_dir=str(tmp_path))


@pytest.fixture
def compat_golden(request: pytest.FixtureRequest, tmp_path: Path) -> Callable[..., AbstractContextManager[None]]:
    """`with compat_golden(): ...` holds the block's training to a trace in golden/, beside the test's file."""
    from compat.testing import golden_trace
    from compat.testing.golden import file_name_for

    used: set[str] = set()

    def golden(name: str = "", *, rtol: float = 1e-5) -> AbstractContextManager[None]:
        if name in used:
            pytest.fail(
                "This test uses compat_golden twice with the same name. "
                'Give each block its own name, as in compat_golden("resumed").'
            )
        used.add(name)
        classes = [node.name for node in request.node.listchain() if isinstance(node, pytest.Class)]
        file = file_name_for(".".join(filter(None, (*classes, request.node.name, name))))
        path = request.path.parent / "golden" / request.path.stem / file
        return golden_trace(path, update=request.config.getoption("compat_update_golden"), rtol=rtol, keep_in=tmp_path)

    return golden
