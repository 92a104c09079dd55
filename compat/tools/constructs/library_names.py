"""Names that Python, torch and their libraries have removed, and that `run` puts back."""

from __future__ import annotations

import ast
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache

from compat.diagnostics import codes
from compat.tools.analysis import Project, RawFinding, scope_of
from compat.tools.analysis.facts.libraries import has_first_audio_backend, libraries_of
from compat.tools.analysis.syntax import (
    CannotRewrite,
    arguments_of,
    is_set,
    last_name,
    literal,
    spreads,
    texts_in,
    uses_of,
)
from compat.tools.analysis.uses import missing_names
from compat.tools.constructs import library_tables as tables
from compat.tools.editing.job import Job
from compat.tools.emit.respelling import Reference, Successor, moved, respell
from compat.tools.emit.spelling import spelling
from compat.tools.emit.tailoring import tailored
from compat.tools.registry import finder, fixer, remedy_for

_PATTERNS = [(re.compile(pattern), new) for pattern, new in tables.FAMILIES.items()]
_IN_EVERY_SPEC = ("args", "varargs", "defaults")


@cache
def entry_for(dotted: str) -> str | None:
    """What the tables have for exactly this name. It is empty for one without a successor."""
    if dotted.partition(".")[0] not in tables.PACKAGES:
        return None
    if dotted in tables.SUCCESSORS or dotted in tables.WITHOUT_SUCCESSOR:
        return tables.SUCCESSORS.get(dotted, "")
    return next((found.expand(new) for pattern, new in _PATTERNS if (found := pattern.fullmatch(dotted))), None)


def gone_part(dotted: str) -> str:
    """The shortest start of a chain that today's libraries lack; else empty."""
    parts = dotted.split(".")
    starts = (".".join(parts[:end]) for end in range(2, len(parts) + 1))
    return next((name for name in starts if entry_for(name) is not None), "")


@finder
def find(project: Project) -> Iterator[RawFinding]:
    rule = codes.LIBRARY_NAME
    for use in missing_names(project, gone_part):
        name = gone_part(use.dotted)
        new = (entry_for(use.dotted) or entry_for(name) or "").lstrip("=")
        remedy = remedy_for(rule, name) or (f"`{new}`" if new and ":" not in new else tables.advice_for(name))
        yield RawFinding(rule, use.node, name, f"Today's {name.partition('.')[0]} has no `{name}`", remedy)


@fixer()
def rewrite(job: Job) -> None:
    project = job.project
    hydra = (each for each in project.attributes("main", "instantiate") if project.dotted(each).startswith("hydra."))
    if (first := next(hydra, None)) and libraries_of(project).pins_a_broken("hydra-core") is not False:
        job.note("From Python 3.11, Hydra before 1.3 imports only under `lightning-compat run`. Upgrade it.", first)
    _drop_idle_calls(job)
    respell(job, codes.LIBRARY_NAME, gone_part, lambda reference: _successor(job, reference))


def _drop_idle_calls(job: Job) -> None:
    """Each chose among backends of which one is left."""
    for call in job.project.calls_where(tables.IDLE.__contains__):
        if isinstance(statement := job.project.parent(call), ast.Expr):
            with job.attempt(codes.LIBRARY_NAME, call):
                job.edit.instead(statement)


def _successor(job: Job, reference: Reference) -> Successor | None:
    new, name = entry_for(reference.dotted), reference.dotted.rpartition(".")[2]
    if not new:
        return None
    if new.startswith("="):
        return Successor(new[1:])
    if special := _WITH_CARE.get(name):
        return special(job, reference, _from_table(job, new))
    return _from_table(job, new)


def _from_table(job: Job, new: str) -> Successor:
    module, is_helper, name = new.rpartition(":")
    if not is_helper:
        return moved(new)
    return Successor(name, helper=tailored(module, libraries_of(job.project).torch))


def _getargspec(job: Job, reference: Reference, helper: Successor) -> Successor:
    use = job.project.parent(reference.call) if reference.call else None
    is_shared = getattr(use, "attr", "") in _IN_EVERY_SPEC or literal(getattr(use, "slice", None)) in (0, 1, 2, 3)
    return moved("inspect.getfullargspec") if is_shared else helper


def _with_keywords(reference: Reference, job: Job, new: Successor, **renamed: str) -> Successor:
    """The arguments after the first go by the names of today's function."""
    if reference.call is None or spreads(reference.call):
        raise CannotRewrite(
            f"This function is now `{new.module}.{new.name}`, whose arguments have other names. Call that function here"
        )
    given = arguments_of(reference.call, ("input", *renamed))
    changes = {value: [f"{renamed[old]}={job.edit.code(value)}"] for old, value in given.items() if old in renamed}
    return replace(new, arguments=changes)


def _qr(job: Job, reference: Reference, new: Successor) -> Successor:
    some = arguments_of(reference.call, ("input", "some")).get("some") if reference.call else None
    if some is None:
        return new
    unknown = f'"reduced" if {job.edit.operand(some)} else "complete"'
    mode = {True: '"reduced"', False: '"complete"'}.get(literal(some), unknown)
    return replace(new, arguments={some: [f"mode={mode}"]})


def _model_urls(job: Job, reference: Reference, _: Successor) -> Successor:
    parent = reference.parent
    if (parent and is_set(parent)) or getattr(parent, "attr", "") in ("update", "setdefault", "pop"):
        raise CannotRewrite(
            "Today's torchvision has no `model_urls` to change. Build the model without weights, and load yours "
            "with `torch.hub.load_state_dict_from_url`"
        )
    module = reference.dotted.rpartition(".")[0]
    if parent is None:
        raise CannotRewrite("Today's torchvision has no `model_urls`. Import it only in the files that read it")
    table = f"({spelling(job, module, reference.node)})"
    return Successor("first_weights_urls", helper=tailored("old_vision"), then=table)


def _audio_info(job: Job, reference: Reference, helper: Successor) -> Successor | None:
    """The first backend gave a pair of other objects."""
    if has_first_audio_backend(job.project) or job.project.attributes("bits_per_sample"):
        return None
    if reference.parent:
        job.note("In the place of `torchaudio.info`, this now needs the package soundfile.", reference.node)
    return helper


def _sox_effects(job: Job, reference: Reference, helper: Successor) -> Successor | None:
    """The program `sox` adds effects of its own after some, where torchaudio did not."""
    texts = texts_in(job.project.source_of(reference.node).tree) if reference.call else {"reverb"}
    if "reverb" in texts or (texts & {"speed", "pitch"} and "rate" not in texts):
        return None
    job.note(
        "In the place of `sox_effects`, this now needs the program `sox` and the package soundfile.", reference.node
    )
    return helper


def _read_video(job: Job, reference: Reference, helper: Successor) -> Successor | None:
    """Only where the sound is not used."""
    use = job.project.parent(reference.call) if reference.call else None
    unpacked: list[ast.expr] = getattr(use.targets[0], "elts", []) if isinstance(use, ast.Assign) else []
    is_unread = len(unpacked) == 3 and isinstance(unpacked[1], ast.Name)
    if is_unread and last_name(unpacked[1]) != "_":
        is_unread = len(uses_of(last_name(unpacked[1]), scope_of(reference.node).node)) == 1
    has_sound = "audio_fps" in job.project.source_of(reference.node).text if use else True
    return helper if (is_unread or literal(getattr(use, "slice", None)) == 0) and not has_sound else None


_WITH_CARE: dict[str, Callable[[Job, Reference, Successor], Successor | None]] = {
    "info": _audio_info,
    "apply_effects_tensor": _sox_effects,
    "read_video": _read_video,
    "getargspec": _getargspec,
    "cholesky": lambda job, reference, new: _with_keywords(reference, job, new, upper="upper"),
    "matrix_rank": lambda job, reference, new: _with_keywords(reference, job, new, tol="atol", symmetric="hermitian"),
    "qr": _qr,
    "model_urls": _model_urls,
}
