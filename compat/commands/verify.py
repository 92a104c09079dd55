"""`lightning-compat verify`."""

from __future__ import annotations

import argparse
import math
import os
from importlib.util import find_spec

from compat.errors import UsageError
from compat.tools.output import print_result
from compat.traces import TraceError, Verdict, compare
from compat.traces.comparison import DEFAULT_RTOL

_PICTURES = (".png", ".svg", ".pdf", ".jpg", ".jpeg")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("before", metavar="BEFORE", help="the trace of the code that is known to be right")
    parser.add_argument("after", metavar="AFTER", help="the trace of the changed code")
    add_tolerances(parser)
    parser.add_argument("--plot", type=_picture, metavar="FILE", help="draw both runs' curves in a .png, .svg or .pdf")


def add_tolerances(parser: argparse._ActionsContainer) -> None:
    parser.add_argument(
        "--rtol", type=_tolerance, default=DEFAULT_RTOL, metavar="R", help="relative tolerance (default: %(default)s)"
    )
    parser.add_argument(
        "--skip-metric",
        action="append",
        default=[],
        metavar="NAME",
        help="leave that metric out; * is a wildcard; repeatable",
    )


def main(options: argparse.Namespace) -> int:
    if options.plot and find_spec("matplotlib") is None:
        raise UsageError("--plot needs matplotlib: pip install matplotlib")
    try:
        verdict = compare(options.before, options.after, options.rtol, skip_metrics=options.skip_metric)
    except TraceError as error:
        raise UsageError(str(error)) from None
    print_result(str(verdict))
    if options.plot:
        _plot(verdict, options.plot)
    return 0 if verdict.matches else 1


def _plot(verdict: Verdict, path: str) -> None:
    from compat.traces.plot import save_plot  # matplotlib is an extra

    try:
        save_plot(verdict, path)
    except OSError as error:
        raise UsageError(f"the plot cannot be written to {path}: {error.strerror}.") from None


def _tolerance(text: str) -> float:
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if not 0 <= value < 1:
        raise argparse.ArgumentTypeError(
            f"{text!r} is not a valid tolerance. Give a number from 0 to below 1, such as 1e-4"
        )
    return value


def _picture(path: str) -> str:
    if os.path.splitext(path)[1].lower() not in _PICTURES:
        raise argparse.ArgumentTypeError(f"{path!r} must end in one of {', '.join(_PICTURES)}")
    return path
