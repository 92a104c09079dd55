"""Tracing an error to a library that is missing, or is much newer than the project."""

from __future__ import annotations

import re
import sys
import traceback
from collections.abc import Iterator
from importlib import metadata
from types import ModuleType

from packaging.utils import canonicalize_name

from compat.drift.callers import is_own_file
from compat.environment.catalogue import DISTRIBUTION_OF
from compat.environment.folder import is_in_an_environment
from compat.environment.installed import damage, installed_version
from compat.environment.needs import is_todays, providers_of
from compat.errors import is_user_error
from compat.releases import Release
from compat.releases.dates import superseded_on
from compat.releases.libraries.pinned import pinned_version

_CALLED = re.compile(r"(\w+)[\w.]*\(\) (got|missing|takes) ")
_LACKS = re.compile(r"""module '(\w+)[\w.]*' has no attribute|`(np)\.\w+` was removed""")
_NUMPYS_OWN = re.compile(
    r"0-dimensional arrays can be converted|out of bounds for u?int|inhomogeneous shape|avoid copy"
)


def hint_for(error: BaseException, release: Release) -> str | None:
    if is_user_error(error) or not isinstance(error, Exception):
        return None
    return damage() or next(filter(None, (_hint(each, release) for each in _with_causes(error))), None)


def _with_causes(error: BaseException) -> list[BaseException]:
    chain = [error]
    while (cause := chain[-1].__cause__) is not None and all(cause is not each for each in chain):
        chain.append(cause)
    return chain[::-1]


def _hint(error: BaseException, release: Release) -> str | None:
    if isinstance(error, OSError | MemoryError):
        return None
    if isinstance(error, ModuleNotFoundError) and error.name and "." not in error.name:
        return _about_missing(error.name)
    libraries = filter(None, map(_library_of, _suspects(error)))
    return next(filter(None, (_about_newer(library, release) for library in libraries)), None)


def _about_missing(module: str) -> str | None:
    if is_in_an_environment():
        return (
            f"setup did not install {module}. If it is a library, run `lightning-compat setup` again, and add `--with "
            "NAME` if the project's requirements do not list it."
        )
    library = DISTRIBUTION_OF.get(module) or next(filter(pinned_version, sorted(providers_of(module))), None)
    advice = "Run `lightning-compat setup` to install the libraries that the project was written for."
    return library and f"{library} is not installed. {advice}"


def _about_newer(library: str, release: Release) -> str | None:
    installed, own = installed_version(library), pinned_version(library)
    if installed is None or is_todays(library) or (own and own.release[:2] >= installed.release[:2]):
        return None
    if is_in_an_environment():
        if own is None:
            return None
        return (
            f"the project had {library} {own}, and {installed} is the nearest that installs on this Python. If that "
            f"caused this error, change the failing call to what {library} {installed} expects."
        )
    since = f"it pins {own}" if own else f"its Lightning dates from {superseded_on(release).year}"
    return (
        f"{library} {installed} may be too new for this project, since {since}. Run `lightning-compat setup` to "
        "install the libraries that the project was written for."
    )


def _suspects(error: BaseException) -> Iterator[str]:
    """The modules that may have caused `error`, the likeliest first."""
    text = str(error.args[0]) if error.args else ""
    if isinstance(error, ImportError):
        yield error.name or ""
    if isinstance(error, AttributeError) and (owner := error.obj) is not None:
        kinds = (owner if isinstance(owner, type) else type(owner)).__mro__
        yield from [owner.__name__] if isinstance(owner, ModuleType) else (kind.__module__ for kind in kinds)
    if lacks := _LACKS.match(text):
        yield lacks[1] or "numpy"
    if isinstance(error, TypeError) and (called := _CALLED.match(text)):  # the function has no frame yet
        yield from _modules_that_define(called[1])
    if _NUMPYS_OWN.search(text):  # nor has compiled code
        yield "numpy"
    for frame, _ in reversed(list(traceback.walk_tb(error.__traceback__))):
        if is_own_file(frame.f_code.co_filename):
            break
        yield frame.f_globals.get("__name__", "")


def _modules_that_define(name: str) -> list[str]:
    """The loaded modules that define `name`. The list is empty if the project defines that name itself."""
    spaces = [(module, getattr(each, "__dict__", {})) for module, each in list(sys.modules.items())]
    homes = {
        module: names.get("__file__") or ""
        for module, names in spaces
        if name in names and getattr(names[name], "__module__", None) == module
    }
    return [] if any(file and is_own_file(file) for file in homes.values()) else list(homes)


def _library_of(module: str) -> str | None:
    top = module.partition(".")[0]
    file = getattr(sys.modules.get(top), "__file__", None)
    if top in ("", "compat", *sys.stdlib_module_names) or (file and is_own_file(file)):
        return None
    names = [DISTRIBUTION_OF[top]] if top in DISTRIBUTION_OF and installed_version(DISTRIBUTION_OF[top]) else []
    names = names or metadata.packages_distributions().get(top, [])
    return canonicalize_name(names[0]) if names else None
