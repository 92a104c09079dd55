"""Packages that need an old Lightning or an old torch, and that `run` or `setup` kept working."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from compat.diagnostics import codes
from compat.releases.timeline import words
from compat.tools.analysis import Project, lightning_path
from compat.tools.analysis.facts.configs import yaml_items
from compat.tools.analysis.facts.libraries import libraries_of
from compat.tools.analysis.findings import Node
from compat.tools.analysis.uses import uses_by_scope
from compat.tools.editing.job import Job
from compat.tools.emit.respelling import Reference, Successor, respell
from compat.tools.emit.tailoring import tailored
from compat.tools.registry import Phase, fixer

# They import the old package themselves, and their classes do not mix with those of lightning.pytorch.
_BUILT_ON_THE_OLD = ("pl_bolts", "flash", "lightning_transformers")
_OF_BOLTS = words(
    """LinearWarmupCosineAnnealingLR linear_warmup_decay LARS SSLEvaluator mean precision_at_k cifar10_normalization
    imagenet_normalization stl10_normalization LARSWrapper Flatten"""
)
# The parts of torchtext that its last version without a compiled part has.
_PLAIN_TORCHTEXT = words("Field LabelField BucketIterator Iterator TabularDataset Example Dataset")
_HUB = "This version downloads models from addresses that the Hugging Face Hub no longer serves. "
_NOTES = {
    "pkg_resources": "Today's setuptools has no `pkg_resources`. Install `setuptools<81`, or use `importlib.metadata`.",
    "torchdata.datapipes": "torchdata 0.10 removed `datapipes`, so keep `torchdata<0.10` installed.",
    "pytorch_transformers": f"{_HUB}Pass a folder that holds the model.",
    "pytorch_pretrained_bert": f"{_HUB}Pass a folder that holds the model.",
    "tokenizers": "Today's tokenizers take `vocab` and `merges`, not `vocab_file` and `merges_file`.",
}


@fixer(Phase.IMPORTS)
def rewrite(job: Job) -> None:
    def choose(reference: Reference) -> Successor | None:
        name = reference.dotted.rpartition(".")[2]
        return Successor(name, helper=tailored("bolts", job.release)) if name in _OF_BOLTS else None

    respell(job, codes.OLD_PACKAGE, lambda dotted: dotted.partition(".")[0] == "pl_bolts", choose)


@fixer(Phase.IMPORTS, after=[rewrite])
def review(job: Job) -> None:
    project = job.project
    uses = list(_uses(project))
    for dotted, node in uses:
        top, name = dotted.partition(".")[0], dotted.rpartition(".")[2]
        if top in _BUILT_ON_THE_OLD and isinstance(node, ast.alias):
            message = (
                f"`{top}` works only with an old pytorch_lightning. Copy the source of `{name}` into the project, "
                "import it from there, and migrate again"
            )
            job.todo(codes.OLD_PACKAGE, node, message)
    for call in project.calls_where(_is_neptune):
        message = "Lightning 2's NeptuneLogger only raises an error, since Neptune has closed. Use another logger"
        job.todo(codes.REMOVED_IMPORT, call, message)
    for item in (each for each in yaml_items(project) if (each.value or "").endswith(".NeptuneLogger")):
        job.note(
            "Lightning 2's NeptuneLogger only raises an error, so this configuration can no longer be chosen.", item
        )
    _review_torchtext(job, [(dotted, node) for dotted, node in uses if dotted.partition(".")[0] == "torchtext"])
    for start, message in _NOTES.items():
        first = next((node for dotted, node in uses if f"{dotted}.".startswith(f"{start}.")), None)
        if first and (start != "tokenizers" or any("vocab_file=" in each.text for each in project.sources)):
            job.note(message, first)
    first = next((node for dotted, node in uses if dotted.partition(".")[0] == "transformers"), None)
    if first and libraries_of(project).pins_a_broken("transformers"):
        job.note(f"{_HUB}Pass a folder that holds the model, or upgrade to transformers 4.22.", first)


def _is_neptune(called: object) -> bool:
    return isinstance(called, str) and (lightning_path(called) or "").endswith(".NeptuneLogger")


def _uses(project: Project) -> Iterator[tuple[str, Node]]:
    return ((use.dotted, use.node) for uses in uses_by_scope(project).values() for use in uses)


def _review_torchtext(job: Job, uses: list[tuple[str, Node]]) -> None:
    if not uses:
        return
    names = {part for dotted, _ in uses for part in dotted.split(".")}
    if not names.isdisjoint(_PLAIN_TORCHTEXT) and "legacy" not in names:
        job.note(
            "Keep `torchtext==0.6.0` installed. It has no compiled part, so it works with today's torch.", uses[0][1]
        )
        return
    message = (
        "No torchtext after 0.6 loads beside today's torch. Copy what you use from it into the project, or install "
        "torchtext==0.6.0 and end this line with `# compat: ignore[LC502]`"
    )
    job.todo(codes.LIBRARY_NAME, uses[0][1], message)
