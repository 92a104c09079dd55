"""`lightning-compat explain`."""

from __future__ import annotations

import argparse
import difflib

from compat.diagnostics import RULES, Rule
from compat.errors import UsageError
from compat.tools.check import guide
from compat.tools.output import print_result


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "code",
        nargs="?",
        metavar="CODE",
        help="such as LC101 or log-dict (default: the steps, and a list of the codes)",
    )


def main(options: argparse.Namespace) -> int:
    if options.code is None:
        listed = (f"{rule.code} {rule.name}{' [silent]' * rule.silent}" for rule in RULES.values())
        print_result(guide.opening() + "\n".join(listed))
    else:
        print_result(guide.section(_rule(options.code).code).rstrip())
    return 0


def _rule(word: str) -> Rule:
    rules = {key.lower(): rule for rule in RULES.values() for key in (rule.code, rule.name)}
    if rule := rules.get(word.lower()):
        return rule
    close = difflib.get_close_matches(word.lower(), rules, n=1)
    hint = f" Did you mean {rules[close[0]].code} ({rules[close[0]].name})?" if close else ""
    raise UsageError(f"{word!r} is no rule's code or name.{hint} `lightning-compat explain` lists them.")
