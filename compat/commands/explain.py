"""`lightning-compat explain`."""

from __future__ import annotations

import argparse
import difflib
import textwrap
from collections.abc import Iterator
from itertools import groupby

from compat.diagnostics import RULES, Rule
from compat.errors import UsageError
from compat.releases import Release, find_release
from compat.releases.differences import Difference, differences
from compat.tools.check import guide
from compat.tools.output import print_result

_WIDTH = 100


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "code",
        nargs="?",
        metavar="CODE | RELEASE",
        help="a rule, such as LC101 or log-dict, or a release; without one, list the migration steps and all rules",
    )
    parser.add_argument("other", nargs="?", metavar="RELEASE", help="a second release, to compare with the first")


def main(options: argparse.Namespace) -> int:
    if options.code is None:
        listed = (f"{rule.code} {rule.name}{' [silent]' * rule.silent}" for rule in RULES.values())
        print_result(guide.opening() + "\n".join(listed))
    elif options.other is not None:
        print_result("\n".join(_comparison(find_release(options.code), find_release(options.other))))
    elif options.code.lstrip("v")[:1].isdigit():
        raise UsageError(
            f"name a second release to compare with, as in `lightning-compat explain {options.code} 1.9.5`"
        )
    else:
        print_result(guide.section(_rule(options.code).code).rstrip())
    return 0


def _rule(word: str) -> Rule:
    rules = {key.lower(): rule for rule in RULES.values() for key in (rule.code, rule.name)}
    if rule := rules.get(word.lower()):
        return rule
    close = difflib.get_close_matches(word.lower(), rules, n=1)
    hint = f" Did you mean {rules[close[0]].code} ({rules[close[0]].name})?" if close else ""
    raise UsageError(f"{word!r} is not the code or the name of a rule.{hint} `lightning-compat explain` lists them.")


def _comparison(first: Release, second: Release) -> Iterator[str]:
    found = differences(first, second)
    both = f"Lightning {first.version} and {second.version}"
    if not found:
        yield f"{both} behave alike in everything that lightning-compat reproduces."
        return
    yield f"{both} differ in {len(found)} way{'s' * (len(found) > 1)}."
    for is_harmless, heading in (False, "Differences that can change"), (True, "Differences that change neither"):
        if some := [each for each in found if each.is_harmless == is_harmless]:
            title = f"{heading} the weights {'nor' if is_harmless else 'or'} the best checkpoint"
            yield f"\n{title}\n{'=' * len(title)}"
            for topic, within in groupby(some, key=lambda each: each.topic):
                yield f"\n{topic}"
                yield from (line for each in within for line in _entry(each))


def _entry(difference: Difference) -> Iterator[str]:
    yield _wrapped(f"- {difference.sentence}", 2)
    yield from (_wrapped(line, 4) for line in difference.details)


def _wrapped(text: str, indent: int) -> str:
    return textwrap.fill(
        text, _WIDTH, initial_indent=" " * indent, subsequent_indent=" " * (indent + 2), break_on_hyphens=False
    )
