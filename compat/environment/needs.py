"""What a project needs: the libraries that its files list, and those that its code imports."""

from __future__ import annotations

import hashlib
import os
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name
from packaging.version import Version

from compat.detection.libraries import Entry, Need, entries_in_other_folders, entries_on_the_way_up
from compat.detection.libraries.entry import from_pip
from compat.detection.libraries.versions import deciding_entries
from compat.detection.project import Project
from compat.detection.reading import Reader
from compat.environment import catalogue
from compat.environment.imports import Imports, project_imports
from compat.errors import UsageError


@dataclass(frozen=True)
class Library:
    name: str
    specifier: SpecifierSet = field(default_factory=SpecifierSet)
    extras: frozenset[str] = frozenset()
    exact: Version | None = None
    asked: str = ""  # what the table's "asked for" column says, where no file lists the library
    file: str = ""  # the name of the file that lists the library
    stands_for_url: bool = False
    is_optional: bool = False  # the project runs without it, and is warned where that matters
    is_addition: bool = False  # the user asked for it, so its version says nothing of the authors'

    def requirement(self, specifier: object) -> str:
        return "".join([self.name, f"[{','.join(sorted(self.extras))}]" if self.extras else "", str(specifier)])


@dataclass
class Needs:
    root: Path
    imports: Imports
    libraries: dict[str, Library] = field(default_factory=dict)  # those to be had from the index
    pins: dict[str, Version] = field(default_factory=dict)  # of libraries that are wanted only if another needs them
    located: list[Entry] = field(default_factory=list)  # those at a URL
    folders: list[Path] = field(default_factory=list)  # the project's own packages
    index_options: list[Entry] = field(default_factory=list)
    held_back: set[str] = field(default_factory=set)  # possibly private names, which a stranger may hold on PyPI
    files: set[Path] = field(default_factory=set)

    @property
    def digest(self) -> str:
        """The same for the same project in any folder."""
        wanted = [each.requirement(each.specifier) for each in self.libraries.values()]
        wanted += [f"{name}=={pin}" for name, pin in self.pins.items()]
        wanted += [str(entry.location or entry.index_option) for entry in (*self.located, *self.index_options)]
        return hashlib.sha256("\n".join(sorted(wanted)).encode()).hexdigest()[:16]

    def add_companions(self, indirect: Collection[str]) -> dict[str, Version]:
        """Add what its libraries need and do not declare. The result has the oldest version that will do for some."""
        oldest: dict[str, Version] = {}
        for pattern, companions in catalogue.NEEDED_BESIDE.items():
            if user := self.uses(pattern, indirect):
                for name, _, version in (each.partition(">=") for each in companions):
                    _add(self, name, "indirectly" if name == user else f"needed for {user.partition('.')[0]}")
                    oldest |= {name: Version(version)} if version else {}
        return oldest

    def uses(self, pattern: str, indirect: Collection[str] = ()) -> str | None:
        """The first of its libraries, or of the names that it imports, that fits `pattern`."""
        names = (*self.libraries, *self.imports.names, *indirect)
        return next((name for name in names if re.fullmatch(pattern, name)), None)

    @property
    def unexplained_imports(self) -> list[str]:
        """The modules that no library is known to provide."""
        return sorted(
            module for module in self.imports.at_top if self.libraries.keys().isdisjoint(providers_of(module))
        )


def top_of_project(folder: Path, reader: Reader) -> Path:
    """The nearest folder on the way up that lists libraries, so that `setup` in `src/` builds no second environment."""
    project = Project(folder, reader)
    files = {entry.path for entry in entries_on_the_way_up(project, reader) if entry.need >= Need.IF_KNOWN}
    return next((each for each in project.upwards if any(file.is_relative_to(each) for file in files)), folder)


def read_needs(root: Path, reader: Reader, additions: Sequence[str] = (), *, follows_urls: bool = False) -> Needs:
    """`additions` are the user's own requirements, which win over the project's."""
    project = Project(root, reader)
    needs = Needs(root, project_imports(project, reader))
    near = entries_on_the_way_up(project, reader)
    needs.folders = _own_folders(root, near)
    further = entries_in_other_folders(project, reader)
    for folder in needs.folders:  # what these list is needed, as it would be by `pip install -e`
        near += [] if folder == root else entries_on_the_way_up(Project(folder, reader), reader)
    needs.files = {entry.path for entry in near}
    needs.index_options = list({entry.index_option: entry for entry in near if entry.index_option}.values())

    near = [_as_meant(entry) for entry in near]
    near_names = {entry.name for entry in near}
    entries = near + [entry for entry in map(_as_meant, further) if entry.name not in near_names]
    imported = {name for module in {*needs.imports.places, *needs.imports.optional} for name in providers_of(module)}
    wanted = {entry.name for entry in entries if _is_wanted(entry, imported) and not _is_own(entry.name, needs)}
    for name, entry in deciding_entries(entries).items():
        if name in catalogue.NEEDLESS or (entry.location and not _is_url(entry.location)):
            continue
        if name not in wanted:
            needs.pins.update({name: entry.exact} if entry.exact and name in near_names else {})
        elif entry.location and not follows_urls and (published := _published_as(entry.location)):
            tag = re.search(r"@v?(\d+(\.\d+)+)($|#)", entry.location)
            pin = Version(tag[1]) if tag else None
            specifier = SpecifierSet(f"=={pin}" if pin else "")
            library = Library(published, specifier, exact=pin, asked=entry.location, stands_for_url=True)
            needs.libraries.setdefault(published, library)
        elif entry.location and not is_todays(name):
            needs.located.append(entry)
        else:
            extras = frozenset().union(*(each.extras for each in entries if each.name == name))
            needs.libraries[name] = Library(name, entry.specifier, extras, entry.exact, file=entry.path.name)
    needs.located += [each for each in near if not each.name and each.need is Need.ALWAYS and _is_url(each.location)]
    if not follows_urls and any(_is_private(*entry.index_option) for entry in near if entry.index_option):
        needs.held_back = {name for name in needs.libraries if name not in catalogue.KNOWN and not is_todays(name)}
    for library in map(_addition, additions):
        needs.libraries[library.name] = library
        needs.held_back.discard(library.name)
        needs.located = [entry for entry in needs.located if entry.name != library.name]
    _add_unlisted(needs)
    for name in catalogue.NEEDED_EXTRAS.keys() & needs.libraries.keys():
        listed = needs.libraries[name]
        needs.libraries[name] = replace(listed, extras=listed.extras | catalogue.NEEDED_EXTRAS[name])
    return needs


def providers_of(module: str) -> set[str]:
    """The distributions that may hold `module`. Only one that a file lists may be taken by its likeness of name."""
    if module in catalogue.DISTRIBUTION_OF:
        return {catalogue.DISTRIBUTION_OF[module], *catalogue.ALSO_PROVIDED_BY.get(module, ())}
    name = canonicalize_name(module)
    prefixed = (f"{prefix}{name}" for prefix in ("py", "python-", "lightning-"))
    return {name, *prefixed, *(f"{name}-{suffix}" for suffix in ("python", "pytorch", "transformers", "tools"))}


def is_todays(name: str) -> bool:
    return name in ("torch", "torchmetrics", *catalogue.TORCHS_OWN) or name in catalogue.SERVED


def _add_unlisted(needs: Needs) -> None:
    listed = {*needs.libraries, *(entry.name for entry in needs.located)}
    for module, place in needs.imports.places.items():
        name = module if module in ("torch", "torchmetrics") else catalogue.DISTRIBUTION_OF.get(module)
        if name and listed.isdisjoint(providers_of(module)):
            _add(needs, name, f"imported in {place}")


def _add(needs: Needs, name: str, asked: str) -> None:
    pin = needs.pins.pop(name, None)
    specifier = SpecifierSet(f"=={pin}" if pin else "")
    needs.libraries.setdefault(name, Library(name, specifier, exact=pin, asked="" if pin else asked))


def _addition(text: str) -> Library:
    entry = from_pip(text, Path(), "")
    if entry is None or entry.location or not entry.name:
        raise UsageError(
            f"--with {text!r} names no library on the package index. Write it as in `--with einops==0.3.0`."
        )
    if is_todays(entry.name):
        raise UsageError(
            f"--with cannot change {entry.name}, because setup always uses the one in your own environment. "
            "To imitate another Lightning or torch, pass --release or --torch to `lightning-compat run`."
        )
    return Library(entry.name, entry.specifier, entry.extras, entry.exact, asked=f"--with {text}", is_addition=True)


def _is_private(option: str, url: str) -> bool:
    return option not in ("-f", "--find-links") and not catalogue.PUBLIC_INDEX.match(url)


def _published_as(url: str) -> str | None:
    found = re.search(r"github\.com[/:]([\w.-]+/[\w.-]+?)(\.git)?([/@#]|$)", url.lower())
    return found and catalogue.PUBLISHED_FROM.get(found[1])


def _as_meant(entry: Entry) -> Entry:
    if entry.name in catalogue.MEANT_BY:
        return replace(entry, name=catalogue.MEANT_BY[entry.name], specifier=SpecifierSet())
    return replace(entry, name=catalogue.PLAIN_BUILD.get(entry.name, entry.name))


def _is_wanted(entry: Entry, imported: set[str]) -> bool:
    if entry.need is Need.NEVER:
        return False
    is_known = entry.name in catalogue.KNOWN or is_todays(entry.name) or catalogue.is_built_for_torch(entry.name)
    return entry.need is Need.ALWAYS or entry.name in imported or (entry.need is Need.IF_KNOWN and is_known)


def _is_own(name: str, needs: Needs) -> bool:
    """A README often says `pip install` with the project's own name, which on the index is another version or owner."""
    places = (folder / name.replace("-", "_") for folder in (needs.root, needs.root / "src"))
    return name not in catalogue.KNOWN and any((place / "__init__.py").is_file() for place in places)


def _own_folders(root: Path, entries: list[Entry]) -> list[Path]:
    folders = [root]
    for entry in entries:
        if entry.location and not _is_url(entry.location):
            written = re.sub(r"^file:(//)?|[\[#].*", "", entry.location)
            folders.append(Path(os.path.normpath(entry.path.parent / written)))
    installable = (each for each in folders if any((each / name).is_file() for name in ("setup.py", "pyproject.toml")))
    return [folder for folder in dict.fromkeys(installable) if folder.is_relative_to(root)]


def _is_url(location: str | None) -> bool:
    return location is not None and re.match(r"(?!file:)[\w+]+://|git\+", location) is not None
