"""The calls of `add_argument` that `add_argparse_args` made from a constructor's annotations."""

from __future__ import annotations

import textwrap
from collections import defaultdict
from collections.abc import Collection, Sequence

from compat.releases import Release
from compat.tools.analysis.facts.flags import ADDER
from compat.tools.analysis.syntax import quoted
from compat.tools.emit.hooks import block
from compat.tools.emit.templates import bracketed, rendered, table_code

_TRUE_WORDS = '("y", "yes", "t", "true", "on", "1")'
_TRUTH_WORDS = '("y", "yes", "t", "true", "on", "1", "n", "no", "f", "false", "off", "0")'
_READERS = {
    "number": "return int(text) if text.isdigit() else float(text)",
    "number_or_text": "return int(text) if text.isdigit() else text",
    "truth": f"return text.lower() in {_TRUE_WORDS}",
    "count_or_truth": f"return int(text) if text.isdigit() else text.lower() in {_TRUE_WORDS}",
    "text_or_truth": f"words = {_TRUTH_WORDS}\nreturn truth(text) if text.lower() in words else text",
    "text_or_switch": "return text",
    "count_or_list": 'return text if "," in text else int(text)',
}
_ADDER_TEMPLATE = '''
import argparse


def $function(parser):
    """Give a parser the flags that `Trainer.add_argparse_args` gave it in Lightning $version."""

$readers
    flags_by_type = $flags
#if is_group
    group = parser.add_argument_group("pl.Trainer")
#end
#if not is_group
    group = parser = argparse.ArgumentParser(parents=[parser], add_help=False)
#end
    for kind, names in flags_by_type.items():
#if switches
        switch = {"nargs": "?", "const": True} if kind in $switches else {}
#end
        for name in names:
            group.add_argument(f"--{name}", type=kind, default=TRAINER_DEFAULTS[name]$switch)
    return parser
'''


def reader_for(types: Collection[type], flags_keep_counts_whole: bool = True) -> str:
    if bool in types and str not in types:
        return "count_or_truth" if int in types else "truth"
    if int in types and float in types:
        return "number" if flags_keep_counts_whole else "float"
    return next(kind for kind in (str, float, int) if kind in types).__name__


def declaration(name: str, reader: str, default: object, default_code: str | None = None) -> str:
    options = ', nargs="?", const=True' * reader.endswith("truth")
    code = default_code or quoted(default)
    return f'parser.add_argument("--{name}", type={reader}{options}{f", default={code}" * (code != "None")})'


def parser_function(name: str, declarations: Sequence[str]) -> str:
    """A function that adds those flags to `parser`, with the readers that they need."""
    readers = [each for each in _READERS if any(f"type={each}{end}" in line for line in declarations for end in ",)")]
    inner = [block(f"def {each}(text)", _READERS[each]) + "\n" for each in readers]
    return block(f"def {name}(parser)", *inner, *declarations, "return parser")


def defaults_code(release: Release) -> str:
    signature = release.signatures["Trainer"]
    table = table_code({name: quoted(signature.defaults[name]) for name in signature.names}, is_packed=True)
    return (
        f"# The Trainer's arguments in Lightning {release.version}, with their defaults.\nTRAINER_DEFAULTS = {table}\n"
    )


def adder_code(release: Release) -> str:
    """The helper that gives a parser all of the Trainer's old flags, so that command lines stay as they are."""
    by_reader = defaultdict(list)
    for name in release.signatures["Trainer"].names:
        if name in release.flag_types:
            by_reader[_trainer_reader(release, name)].append(quoted(name))
    rows = [f"{reader}: {bracketed('()', names, ' ' * 8)}" for reader, names in by_reader.items()]
    switches = [each for each in by_reader if each.endswith(("truth", "switch")) and release.bool_flags_need_no_value]
    readers = [block(f"def {name}(text)", code) + "\n" for name, code in _READERS.items() if name in by_reader]
    own = rendered(
        _ADDER_TEMPLATE,
        function=ADDER,
        version=release.version,
        readers=textwrap.indent("\n".join(readers), "    "),
        flags=bracketed("{}", rows, "    ", is_packed=False),
        is_group=release.flags_form_a_group,
        switches=bracketed("()", switches) * bool(switches),
        switch=", **switch" * bool(switches),
    )
    return f"{defaults_code(release)}\n\n{own}"


def _trainer_reader(release: Release, name: str) -> str:
    types = release.flag_types[name]
    if name in release.device_flags:
        return "count_or_list"
    if name == "precision" and str in types:
        return "number_or_text"
    if name == "track_grad_norm" and release.flags_keep_counts_whole:
        return "float"
    if bool in types and not release.flags_read_truth_words:
        return "bool"
    if bool in types and str in types:
        return "text_or_truth" if release.flag_without_value_is_true else "text_or_switch"
    return "str" if str in types else reader_for(types, release.flags_keep_counts_whole)
