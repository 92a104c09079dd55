"""Making an environment from a plan, and mending the plan until its libraries import."""

from __future__ import annotations

import os
import shutil
import sys
from dataclasses import dataclass, field
from importlib.machinery import PathFinder
from importlib.metadata import distributions
from pathlib import Path

from packaging.utils import canonicalize_name

from compat.drift.callers import KEPT_MODULES
from compat.environment.catalogue import DISTRIBUTION_OF
from compat.environment.folder import LAUNCHER, python_in, site_in
from compat.environment.host import modules_of
from compat.environment.installed import required_by
from compat.environment.located import install_located, source_beside
from compat.environment.loose_bounds import loosen_installed
from compat.environment.needs import Library, providers_of
from compat.environment.plan import Plan, Planner
from compat.environment.probe import Failure, failing_imports
from compat.environment.uv import Unmet, Uv
from compat.errors import UsageError
from compat.io.paths import shown

MAX_ROUNDS = 5
_UNLISTED = "the code imports it, but no requirements file lists it, and setup does not guess package names"

_LAUNCHER_TEXT = 'import sys\n\nfrom compat.cli import main\n\nif __name__ == "__main__":\n    sys.exit(main())\n'


@dataclass
class Builder:
    path: Path
    planner: Planner
    uv: Uv
    settings: dict[str, str]  # the arguments of `compat.install`
    our_modules: tuple[str, ...]  # those of this package that must import beside the project's libraries
    trusts_project: bool
    _moved_for: dict[str, set[str]] = field(default_factory=dict)  # the modules for whose sake a library moved on
    _last_move: dict[str, tuple[str, str]] = field(default_factory=dict)  # by module: the library, and the error
    _absent: set[str] = field(default_factory=set)  # the modules that libraries tried to import and did not find

    def build(self, plan: Plan) -> tuple[Plan, list[str]]:
        """The plan that was carried out in the end, and the metadata folders that the environment links to."""
        for rounds_left in reversed(range(MAX_ROUNDS)):
            links = self._fill(plan)
            needs_more = self.trusts_project and self._install_located(plan)
            failures = [] if needs_more and rounds_left else self._probe(plan)
            if not rounds_left or not (needs_more or _add_undeclared(failures, plan) or self._move_on(failures, plan)):
                break
            plan = self.planner.plan()
        failing = {failure.module for failure in failures}
        if in_vain := [name for name, modules in self._moved_for.items() if modules <= failing]:
            for name in in_vain:
                self.planner.move_back(name)
            plan = self.planner.plan()
            links = self._fill(plan)
            if self.trusts_project:
                self._install_located(plan)
            failures = self._probe(plan)
        for failure in failures:
            if failure.module in self.our_modules:
                raise UsageError(
                    f"Lightning cannot be imported beside the project's libraries: {failure.error}. "
                    "Choose another version of the library at fault with `--with NAME==VERSION`."
                )
            plan.missing[self._owners().get(failure.module, failure.module)] = f"importing it fails: {failure.error}"
        self._add_own_packages(plan)
        self._list_kept_modules(plan)
        return plan, links

    def _fill(self, plan: Plan) -> list[str]:
        """Install into an empty folder. Links come last, because uv would follow one and delete the user's package."""
        shutil.rmtree(self.path, ignore_errors=True)
        site = site_in(self.path)
        versions = plan.versions | plan.for_torch
        torchtext = versions.pop("torchtext", None)
        self.uv.progress(f"Installing {len(versions)} libraries")
        built = {name: versions.pop(name) for name in plan.solution.sources}
        pins = {name: f"{name}=={version}" for name, version in versions.items()} | plan.stand_ins
        try:
            self.uv.call("venv", "--python", sys.executable, "--relocatable", "--no-project", str(self.path))
            self.uv.install(sorted({*pins.values()}), "--python", str(python_in(self.path)))
            for name in built.keys() - pins.keys():
                shutil.copytree(self.uv.unpacked(name, built[name]), site, copy_function=_copy_anew, dirs_exist_ok=True)
        except Unmet as error:
            raise UsageError(" ".join(str(error).removeprefix("error:").partition("\n\n")[0].split())) from None
        loosen_installed(site)
        if (site / "tensorflow").is_dir():  # keep TensorBoard from importing TensorFlow, which breaks old einops
            (site / "tensorboard" / "compat" / "notf.py").touch()
        if torchtext:  # its compiled part is never loaded, so the wheel of any Python serves
            old_python = ("--python-version", "3.8", "--python-platform", "x86_64-manylinux_2_28")
            try:
                self.uv.install([f"torchtext=={torchtext}"], "--target", str(site), *old_python)
            except Unmet:
                plan.missing["torchtext"] = f"the package index has no version {plan.for_torch.pop('torchtext')}"
        (self.path / LAUNCHER).write_text(_LAUNCHER_TEXT)
        borrow_for_imports(plan, set(self._owners()), trusts_project=self.trusts_project)
        borrowed = plan.host.with_requirements(plan.borrowed, but=plan.solution.found)
        return plan.host.link(plan.host.todays | borrowed, site)

    def _install_located(self, plan: Plan) -> bool:
        """Install the libraries at URLs and the project's packages. True if they need libraries that the plan lacks."""
        needs, count = plan.needs, len(plan.needs.libraries)
        places = [(each.name or str(each.location), str(each.location), each.is_editable) for each in needs.located]
        places += [(shown(folder), str(folder), True) for folder in needs.folders]
        for index, (name, location, is_editable) in enumerate(places):
            self.uv.progress(f"Building {location}")
            target = self.path / f"located-{index}"
            try:
                installed = install_located(location, is_editable, self.path, target, self.uv)
            except Unmet as error:
                plan.missing[name] = f"it could not be fetched or built: {error.reason}"
                continue
            _add_path_file(site_in(self.path), target.name, f"import site; site.addsitedir({str(target)!r})")
            folders = [str(target), str(source_beside(target))]
            PathFinder.invalidate_caches()
            for module in needs.unexplained_imports:
                if PathFinder.find_spec(module, folders):
                    plan.missing.pop(module, None)
            for each in (requirement for distribution in installed for requirement in required_by(distribution)):
                wanted = canonicalize_name(each.name)
                if all(wanted != entry.name for entry in needs.located):
                    library = Library(wanted, each.specifier, frozenset(each.extras), asked=f"needed for {name}")
                    needs.libraries.setdefault(wanted, library)
        return len(needs.libraries) > count

    def _probe(self, plan: Plan) -> list[Failure]:
        owners = self._owners()
        imports = plan.needs.imports
        listed = (module for module in sorted(imports.also_local) if owners.get(module) in plan.needs.libraries)
        modules = [module for module in dict.fromkeys([*imports.places, *listed]) if module in owners]
        self.uv.progress("Checking that the libraries import")
        return failing_imports(python_in(self.path), self.settings, [*self.our_modules, *modules], self.uv.scratch)

    def _move_on(self, failures: list[Failure], plan: Plan) -> bool:
        """Try a later version of the oldest library in each failure's traceback, which is the likeliest cause."""
        owners, site, found = self._owners(), site_in(self.path), plan.solution.found
        moved: set[str] = set()
        ours = [failure for failure in failures if failure.module in self.our_modules]
        for failure in ours or failures:  # a torch that is half imported makes the rest fail too
            if "cannot open shared object" in failure.error:  # the machine lacks it, whatever the version
                continue
            if failure.absent and "." not in failure.absent:
                if failure.absent in self._absent:  # a later version needs it too
                    continue
                self._absent.add(failure.absent)
            inside = (Path(file).relative_to(site) for file in failure.files if Path(file).is_relative_to(site))
            names = dict.fromkeys(owners.get(file.parts[0].partition(".")[0], "") for file in inside)
            on_stack = [name for name in names if name in found]
            suspects = sorted(on_stack, key=lambda name: str(found[name].first_day))
            if on_stack and self._last_move.get(failure.module) == (on_stack[0], failure.error):
                suspects.insert(0, on_stack[0])  # a later version failed in the same way, so try a still later one
            for name in suspects:
                why = f"{found[name].version} does not import here ({failure.error[:100]})"
                if name not in moved and self.planner.move_on(name, plan, why):
                    self.uv.progress(f"  {name} {why}, so a later version is tried")
                    moved.add(name)
                if name in moved:
                    self._moved_for.setdefault(name, set()).add(failure.module)
                    self._last_move[failure.module] = name, failure.error
                    break
        return bool(moved)

    def _owners(self) -> dict[str, str]:
        """The distribution of each top-level module."""
        installed = distributions(path=[str(site_in(self.path))])
        return {module: canonicalize_name(each.name) for each in installed for module in modules_of(each)}

    def _list_kept_modules(self, plan: Plan) -> None:
        kept = {name for name, version in plan.versions.items() if plan.originals.get(name) == version}
        modules = sorted(module for module, name in self._owners().items() if name in kept)
        (self.path / KEPT_MODULES).write_text("\n".join(modules), "utf-8")

    def _add_own_packages(self, plan: Plan) -> None:
        """Put the project's packages on the path as `pip install -e` would, but without running anything."""
        site = site_in(self.path)
        folders = [each for folder in plan.needs.folders for each in (folder, folder / "src") if each.is_dir()]
        _add_path_file(site, "project", "\n".join(os.path.relpath(folder, site) for folder in folders))


def borrow_for_imports(plan: Plan, provided: set[str], *, trusts_project: bool) -> None:
    """Settle what the index is not asked for: libraries at a URL, and imports whose distribution is not known."""
    needs = plan.needs
    imported = {name for module in needs.imports.places for name in providers_of(module)}
    for entry in () if trusts_project else needs.located:
        name = entry.name or str(entry.location)
        if name in imported or any(module not in provided for module in needs.unexplained_imports):
            plan.do_without(name, "it comes from a URL, which is followed only with --trust-project")
        else:
            plan.unused.add(name)
    named = {entry.name.replace("-", "_") for entry in plan.needs.located}
    for module in {*plan.needs.imports.places} - provided - named:
        providers = plan.host.providers(module)
        for name in set(providers) - plan.host.todays - plan.solution.found.keys() - {"lightning-compat"}:
            plan.borrowed.setdefault(name, _UNLISTED)
        is_explained = module not in plan.needs.unexplained_imports or any(module.lower() in each for each in named)
        if not providers and not is_explained:
            plan.missing[module] = _UNLISTED


def _add_undeclared(failures: list[Failure], plan: Plan) -> bool:
    """Whether a library imports a known one that it does not require, which is then added."""
    libraries, count = plan.needs.libraries, len(plan.needs.libraries)
    for failure in failures:
        if (name := DISTRIBUTION_OF.get(failure.absent or "")) and name not in plan.solution.found:
            libraries.setdefault(name, Library(name, asked=f"needed for {failure.module}"))
    return len(libraries) > count


def _copy_anew(source: str, target: str) -> None:
    """Copy a file. An existing target is a hard link into uv's cache, so it is removed instead of overwritten."""
    Path(target).unlink(missing_ok=True)
    shutil.copy2(source, target)


def _add_path_file(site: Path, name: str, text: str) -> None:
    (site / f"{name}.pth").write_text(f"{text}\n", "utf-8")
