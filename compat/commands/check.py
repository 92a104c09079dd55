"""`lightning-compat check`."""

from __future__ import annotations

import argparse
import os
import shlex
import sys
from pathlib import Path

from compat.io.paths import shown
from compat.tools.analysis.sources import YAML_SUFFIXES, without_collecting
from compat.tools.check import baseline, find
from compat.tools.check.reports import FORMATS, Report
from compat.tools.discovery import discover
from compat.tools.output import counted, print_result
from compat.tools.settings import load_settings, release_for


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="*", type=Path, metavar="PATH", help="files or folders (default: this folder)")
    parser.add_argument(
        "--release", metavar="X", help="the Lightning release that the code was written for (default: the one it pins)"
    )
    parser.add_argument("--select", metavar="CODES", help="report only these rules, such as LC101,LC3 or log-dict")
    parser.add_argument("--format", choices=FORMATS, default="text", help="how to print the findings (default: text)")
    parser.add_argument(
        "--baseline", type=Path, metavar="FILE", help="report only findings that this file does not list"
    )
    parser.add_argument(
        "--write-baseline", type=Path, metavar="FILE", help="save the current findings, for --baseline to hide"
    )


def main(options: argparse.Namespace) -> int:
    paths = options.paths or [Path()]
    settings = load_settings(paths)
    codes = settings.codes(options.select)
    with without_collecting():
        release = release_for([path for path in paths if os.path.exists(path)], options.release)
        sources, problems, passed_over = discover(paths, settings)
        found = [each for each in find(sources, release.release, is_guess=release.is_guess) if each.code in codes]

    findings = found
    if options.write_baseline:
        baseline.write(found, options.write_baseline, (source.path for source in sources), codes)
        _say(f"wrote {counted(len(found), 'finding')} to {shown(options.write_baseline)}")
        findings = []
    elif accepted := options.baseline or settings.baseline:
        findings = baseline.without_accepted(found, accepted)

    for line in passed_over:
        _say(f"note: {line}")
    for problem in problems if options.format == "text" else ():
        _say(f"error: {shown(problem.path)}: {problem.message}")
    report = Report(release, findings, problems, len(sources), len(found) - len(findings), _migrate_command(options))
    if text := "\n".join(FORMATS[options.format](report)):
        print_result(text)
    return 2 if problems else 1 if findings else 0


def _migrate_command(options: argparse.Namespace) -> str:
    paths = [str(path) for path in options.paths if path.suffix not in YAML_SUFFIXES]
    return shlex.join(
        ["lightning-compat", "migrate", *paths, *(["--release", options.release] if options.release else [])]
    )


def _say(line: str) -> None:
    print(f"lightning-compat: {line}", file=sys.stderr)
