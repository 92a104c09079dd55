"""import-linter cannot see a module that is named in a string, so those are held to the same layers here."""

import ast
import re
from pathlib import Path

import pytest

from compat import registry
from compat.io.parsing import parse_toml

ROOT = Path(__file__).parents[1]
CONTRACT = parse_toml((ROOT / "pyproject.toml").read_text("utf-8"))["tool"]["importlinter"]["contracts"][0]
DEPTH = {name: depth for depth, layer in enumerate(CONTRACT["layers"]) for name in layer.split(" | ")}
TOP = ("compat/__init__.py", "compat/wiring.py")
# Before a project's own `compat` takes that name, each of our subpackages is imported, whichever it is.
EXCEPTIONS = {("compat/launch/name_clashes.py", "compat.*")}


def names_in(source):
    """The strings that are a dotted name below `compat`. The rest of an f-string becomes `*`."""
    tree = ast.parse(source)
    f_strings = [node for node in ast.walk(tree) if isinstance(node, ast.JoinedStr)]
    parts = {part for each in f_strings for part in each.values}
    texts = [node.value for node in ast.walk(tree) if isinstance(node, ast.Constant) and node not in parts]
    texts += [
        "".join(part.value if isinstance(part, ast.Constant) else "*" for part in each.values) for each in f_strings
    ]
    return {
        text.rstrip(".") for text in texts if isinstance(text, str) and re.fullmatch(r"compat\.[\w*][\w.:*]*", text)
    }


def goes_up(file, name):
    own, other = Path(file).parts[1].removesuffix(".py"), name.split(".")[1]
    if file in TOP or own == other:
        return False
    if other == "*":  # legacy's table of old names, whose entries are checked by the tests that import them
        return own != "legacy"
    return DEPTH[other] <= DEPTH[own]


def exists(name):
    """Whether it names a module, or the package that an f-string starts with."""
    path = ROOT.joinpath(*name.partition(":")[0].partition("*")[0].split("."))
    return (path / "__init__.py").is_file() or path.with_suffix(".py").is_file()


@pytest.fixture(scope="module")
def named():
    sources = {path.relative_to(ROOT).as_posix(): path.read_text("utf-8") for path in ROOT.glob("compat/**/*.py")}
    del sources["compat/legacy/moved.py"]  # it imports nothing, and lists modules that are gone
    return {(file, name) for file, text in sources.items() if '"compat.' in text for name in names_in(text)}


def test_no_string_names_a_module_of_a_higher_layer(named):
    assert {each for each in named if goes_up(*each)} == EXCEPTIONS


def test_no_string_names_a_module_that_is_gone(named):
    assert {(file, name) for file, name in named if not exists(name)} == set()


def test_an_upward_string_and_a_stale_one_are_found():
    found = names_in('import_module("compat.loop.gone"), f"compat.legacy.{part}", "Call compat.install() first"')
    assert found == {"compat.loop.gone", "compat.legacy.*"}
    assert all(goes_up("compat/drift/patch.py", name) for name in found)
    assert not any(goes_up("compat/commands/run.py", name) for name in found)
    assert set(filter(exists, found)) == {"compat.legacy.*"}


@pytest.mark.parametrize("entry", registry.Entry.__args__)
def test_each_entry_of_the_registry_is_filled_in(entry):
    assert registry.lookup(entry).__name__
