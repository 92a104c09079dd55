"""The side of a proof that runs code on its old release, as `run` does: python start_old.py ORDERS"""

from __future__ import annotations

import sys

from compat import drift
from compat.commands.run import program_file
from compat.drift.patching import Changes
from compat.launch.install import install_with
from compat.launch.opening import open_project, say
from compat.launch.script import run_as_main
from compat.releases import find_release
from compat.traces.proof.following import follow
from compat.traces.proof.one_device import Asked, confine_our_trainer
from compat.traces.proof.orders import Orders


def main(orders: Orders) -> int:
    options = dict(orders.options)
    release, named, no_setup = options.pop("release"), options.pop("named_release"), options.pop("no_setup")
    without = options.pop("without_patches")
    start = program_file(orders.words[0], is_module=orders.is_module)  # the real one, with its pins and history
    opening = open_project(start, named, {**options, "no_setup": no_setup}, is_run=True)
    if opening.release != release:  # `migrate` looked at the whole project, and this only around the script
        opening = open_project(start, release, {**options, "no_setup": no_setup}, is_run=True)
    say(opening.lines, sys.stderr)
    install_with(release, options, opening.pins, opening.fitting)
    if options["drift"]:
        drift.apply(find_release(release), without=without)
    asked: list[Asked] = []
    confine_our_trainer(Changes(), asked, options["accelerator"])
    answers = {"asked": asked, "pins": opening.pins.libraries, "imitated_torch": options["torch"] or opening.pins.torch}
    return follow(
        orders, lambda words: run_as_main(words[0], words[1:], is_module=orders.is_module), answers, looks=True
    )


if __name__ == "__main__":
    sys.exit(main(Orders.load(sys.argv[1])))
