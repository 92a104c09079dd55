"""The calls of `add_argument` that `add_argparse_args` made from a constructor's annotations."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from compat.tools.analysis.syntax import quoted
from compat.tools.emit.hooks import block

_TRUE_WORDS = '("y", "yes", "t", "true", "on", "1")'
_READERS = {
    "number": "return int(text) if text.isdigit() else float(text)",
    "number_or_text": "return int(text) if text.isdigit() else text",
    "truth": f"return text.lower() in {_TRUE_WORDS}",
    "count_or_truth": f"return int(text) if text.isdigit() else text.lower() in {_TRUE_WORDS}",
    "count_or_list": 'return text if "," in text else int(text)',
}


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
