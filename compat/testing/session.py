"""Putting each test of a pytest run, and its file, on the right release."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from types import ModuleType
from typing import Any

import pytest

from compat.launch.install import current_release
from compat.releases import UnknownRelease, active_release, find_release
from compat.testing.imports import imported_by
from compat.testing.marking import MARKER, first_release_in, releases_of
from compat.testing.module_isolation import IsolatedRelease
from compat.testing.project import Project


class Session:
    """The state of one pytest run. A release of None stands for whatever is installed outside all markers."""

    def __init__(self, config: pytest.Config, test_files: set[Path]) -> None:
        self._config = config
        self._project = Project((config.rootpath, config.invocation_params.dir), test_files)
        self._isolated: dict[str, IsolatedRelease] = {}
        self._collected_under: dict[Path, str] = {}
        self._globals: dict[ModuleType, dict[str | None, dict[str, Any]]] = {}
        self._loaded_under: dict[ModuleType, str | None] = {}  # the test files that are bound to a release
        self._fixtures: list[tuple[pytest.FixtureDef[Any], Any]] = []  # those that outlive a test
        self._test = ExitStack()
        config.add_cleanup(self._test.close)

    def install_for_all(self, release: str) -> None:
        try:
            version = find_release(release).version
        except UnknownRelease as error:
            raise pytest.UsageError(f"{MARKER}: {error}") from None
        whole_run = ExitStack()
        whole_run.enter_context(IsolatedRelease(version, self._project).entered())
        self._config.add_cleanup(whole_run.close)
        self._config.add_cleanup(self._test.close)  # which is inside it, so has to end first

    @contextmanager
    def collecting(self, collector: pytest.Module) -> Iterator[None]:
        """Import a file that has markers under one of their releases."""
        release = first_release_in(collector.path) or active_release().version
        self._collected_under[collector.path] = release
        with self._isolation(release).entered():
            yield

    def parametrize(self, metafunc: pytest.Metafunc, mark: pytest.Mark) -> None:
        releases = _checked(mark, metafunc.definition.nodeid)
        if MARKER not in metafunc.fixturenames:
            metafunc.fixturenames.append(MARKER)
        metafunc.parametrize(MARKER, releases, indirect=True, scope="module")  # so that a release's tests run together

    def start(self, item: pytest.Item) -> None:
        mark = item.get_closest_marker(MARKER)
        release = None if mark is None else _release_of(item, mark)
        module = getattr(item, "module", None)
        if module is not None:
            self._notice(module, item.path, release)
        if mark is not None and release is not None:
            self._refuse_conftest_on_the_real_package(item)
            self._test.enter_context(self._isolation(release).entered(**mark.kwargs))
        if module in self._loaded_under:
            self._load(module, release)

    def end(self, item: pytest.Item, following: pytest.Item | None) -> None:
        with self._test, ExitStack() as fixtures:
            if following is None or _asked_for(following) != _asked_for(item):
                for fixture, request in self._fixtures:
                    fixtures.callback(fixture.finish, request)
                self._fixtures.clear()

    def note_fixture(self, fixture: pytest.FixtureDef[Any], request: Any) -> None:
        """What a fixture built under one release must not reach the tests of another."""
        if fixture.scope in ("class", "module") and fixture.argname != MARKER:
            self._fixtures.append((fixture, request))

    def _isolation(self, release: str) -> IsolatedRelease:
        return self._isolated.setdefault(release, IsolatedRelease(release, self._project))

    def _notice(self, module: ModuleType, path: Path, release: str | None) -> None:
        """Find out whether the test's file imported something that is bound to another release."""
        collected = self._collected_under.get(path)
        if module not in self._loaded_under and collected != release:
            bound = self._isolation(collected).names if collected else self._project.in_the_way()
            if imported_by(module) & bound:
                self._loaded_under[module] = collected

    def _load(self, module: ModuleType, release: str | None) -> None:
        """Swap the file's globals in place, since the collected tests and fixtures hold on to that very dict."""
        if self._loaded_under[module] == release:
            return
        names, known = vars(module), self._globals.setdefault(module, {})
        before = known[self._loaded_under[module]] = dict(names)
        names.clear()
        names.update(known.get(release) or {name: value for name, value in before.items() if name.startswith("__")})
        try:
            if release not in known:
                names["__loader__"].exec_module(module)
        except BaseException:
            names.clear()
            names.update(before)
            raise
        self._loaded_under[module] = release

    def _refuse_conftest_on_the_real_package(self, item: pytest.Item) -> None:
        if current_release() is not None:
            return
        for plugin in self._config.pluginmanager.get_plugins():
            file = Path(getattr(plugin, "__file__", None) or "")
            applies = file.name == "conftest.py" and file.parent in item.path.parents
            if applies and imported_by(plugin) & self._project.bound_to_lightning():
                pytest.fail(
                    f"{file} imported the real pytorch_lightning before the {MARKER} marker could replace it. Move "
                    f"that import into the fixtures, or set `{MARKER} = VERSION` in pytest's configuration.",
                    pytrace=False,
                )


def _checked(mark: pytest.Mark, test: str) -> list[str]:
    try:
        return releases_of(mark)
    except ValueError as error:
        problem = f"The {MARKER} marker of {test}: {error}"
    pytest.fail(problem, pytrace=False)


def _asked_for(item: pytest.Item) -> tuple[Any, ...] | None:
    """The releases that one run of a test names, unchecked."""
    parameters, mark = getattr(getattr(item, "callspec", None), "params", {}), item.get_closest_marker(MARKER)
    return (parameters[MARKER],) if MARKER in parameters else mark and mark.args


def _release_of(item: pytest.Item, mark: pytest.Mark) -> str:
    _checked(mark, item.nodeid)
    first, *others = _asked_for(item) or ()
    if others:
        pytest.fail(
            f"This {MARKER} marker names several releases, but pytest cannot repeat a unittest test or a single case "
            "of `parametrize`. Name one release, or put the marker on a plain test, its class or its file.",
            pytrace=False,
        )
    return find_release(first).version
