"""The line that a failed proof points at."""

from pathlib import Path

import pytest

from compat.commands.migrate.attempts import Crash
from compat.commands.migrate.blame import suspect_of_crash
from compat.commands.migrate.changed_lines import Coverage
from compat.tools.analysis import Source
from compat.tools.editing.parts import with_texts
from compat.tools.migrate import Plan

OLD = """\
class Data:
    def setup(self):
        pass

    def on_epoch_end(self):
        pass

Data().setup()
trainer = Trainer()
trainer.fit(model)
"""


@pytest.mark.parametrize(
    ("message", "innermost", "blamed"),
    [
        ("TypeError: Data.setup() missing 1 required positional argument: 'stage'", 8, 2),
        ("RuntimeError: `on_epoch_end` was removed", 10, 5),
        ("MisconfigurationException: `ModelCheckpoint(monitor='a')` could not find the monitored key", 10, 9),
        ("KeyError: 'on_epoch_end'", 8, 8),
    ],
)
def test_a_crash_is_traced_to_what_its_message_names(message, innermost, blamed):
    old = Source(path := Path("train.py").resolve(), OLD.encode())
    new = with_texts(old, {None: OLD.replace("setup(self)", "setup(self, stage)").replace("Trainer()", "Trainer(**a)")})
    coverage = Coverage([old], Plan([], True, {old: new}), {str(path): [1, 2, 5, 8, 9, 10]})
    assert suspect_of_crash(Crash([message], [(path, innermost)]), coverage)[1] == blamed


def test_a_helper_that_is_defined_in_place_is_not_the_users_to_review():
    old = Source(path := Path("train.py").resolve(), b"fit(1)\n")
    new = with_texts(old, {None: "def helper(x):\n    if x:\n        return 2\nfit(helper(0))\n"})
    coverage = Coverage([old], Plan([], True, {old: new}, helpers={"helper"}), {str(path): [1, 2, 4]})
    assert (coverage.reached, coverage.unreached()) == ((1, 1), [])
