"""`stochastic_weight_avg=True` stood for a `StochasticWeightAveraging` with its defaults."""

from __future__ import annotations

import ast

from compat.diagnostics import codes
from compat.tools.analysis.facts.trainers import trainers_in
from compat.tools.analysis.syntax import UNKNOWN, is_nothing, spreads
from compat.tools.constructs import argparse_helpers, spread_arguments
from compat.tools.editing.job import Job
from compat.tools.emit.stand_in import STAND_IN_PARTS
from compat.tools.registry import Phase, fixer

_SWITCH, _CALLBACK = "stochastic_weight_avg", "StochasticWeightAveraging"


@fixer(Phase.SPELL_OUT, after=[argparse_helpers.rewrite, spread_arguments.rewrite])
def rewrite(job: Job) -> None:
    edit = job.edit
    for trainer in [] if job.project.lightning_calls(_CALLBACK) else trainers_in(job.project):
        switch, listed = trainer.given(_SWITCH), trainer.given("callbacks")
        is_added = trainer.spread is not None and _SWITCH in trainer.spread.values
        may_hide_list = listed is None and spreads(trainer.call) and "flags" not in getattr(trainer.spread, "parts", ())
        if switch is None or not trainer.is_shown_on(_SWITCH) or may_hide_list:
            continue
        if is_added and trainer.spread and not STAND_IN_PARTS.isdisjoint(trainer.spread.parts):
            continue
        with job.attempt(codes.TRAINER_ARGUMENT, switch):
            entry = f"{edit.lightning_name(f'callbacks.{_CALLBACK}', switch)}()"
            if trainer.value(_SWITCH) is UNKNOWN:
                entry = f"*([{entry}] if {edit.operand(switch)} else [])"
            if listed is None:
                edit.arguments(trainer.call, {switch: [f"callbacks=[{entry}]"]})
                continue
            edit.arguments(trainer.call, {switch: ()})
            if isinstance(listed, ast.List) and listed.elts:
                edit.wrap(listed.elts[0], f"{entry}, ", "")
            else:
                edit.replace(listed, f"[{entry}]" if is_nothing(listed) else f"[{entry}, *({edit.code(listed)} or [])]")
