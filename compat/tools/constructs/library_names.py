"""Names that Python, torch, PyYAML and Pillow have removed, and that `run` puts back."""

from __future__ import annotations

from collections.abc import Iterator

from compat.diagnostics import codes
from compat.tools.analysis import Project, RawFinding
from compat.tools.analysis.uses import attribute_for, missing_names
from compat.tools.editing.job import Job
from compat.tools.registry import REMEDIES, finder, fixer, names_in

_ABSTRACT = """Awaitable Coroutine AsyncIterable AsyncIterator AsyncGenerator Hashable Iterable Iterator Generator
    Reversible Sized Container Callable Collection Set MutableSet Mapping MutableMapping MappingView KeysView ItemsView
    ValuesView Sequence MutableSequence"""
_FILTERS = {"ANTIALIAS": "LANCZOS", "LINEAR": "BILINEAR", "CUBIC": "BICUBIC"}
# The very same thing under another name in its module.
_RENAMED = {
    **{f"PIL.Image.{old}": new for old, new in _FILTERS.items()},
    **{f"collections.{name}": f"abc.{name}" for name in _ABSTRACT.split()},
}
_REMOVED = {
    "torch.ifft torch.rfft torch.irfft": (
        "`fftn`, `ifftn`, `rfftn` or `irfftn` of `torch.fft`, with `view_as_real` and `view_as_complex`"
    ),
    "torch.symeig": '`torch.linalg.eigh(a, UPLO="U")`',
    "torch.eig": "`torch.linalg.eig`, whose results are complex",
    "torch.solve torch.lstsq": "the function of `torch.linalg`, which takes the matrix first",
    "torch.matrix_rank": "`torch.linalg.matrix_rank`",
    "torch.set_deterministic": "`torch.use_deterministic_algorithms`",
    "torch._six": "`collections.abc`, `math.inf`, `str` and `int`",
    "torch._utils._accumulate": "`itertools.accumulate`",
    "inspect.getargspec inspect.ArgSpec": "`inspect.getfullargspec`",
    "fractions.gcd": "`math.gcd`",
    "time.clock": "`time.process_time`",
    "base64.encodestring": "`base64.encodebytes`",
    "base64.decodestring": "`base64.decodebytes`",
    "yaml.YAMLLoadWarning": "nothing: there is no such warning to silence",
}
_GOING = {
    "torch.cholesky": "`torch.linalg.cholesky`",
    "torch.qr": "`torch.linalg.qr`",
}  # only the newest versions lack these
REMEDIES[codes.LIBRARY_NAME] |= (
    _REMOVED | _GOING | {f"PIL.Image.{old}": f"`Image.{new}`" for old, new in _FILTERS.items()}
)
GONE = names_in(_RENAMED, _REMOVED)


def _gone_part(dotted: str) -> str:
    parts = dotted.split(".", 3)
    return next((name for name in (".".join(parts[:2]), ".".join(parts[:3])) if name in GONE or name in _GOING), "")


@finder
def find(project: Project) -> Iterator[RawFinding]:
    for use in missing_names(project, _gone_part):
        name = _gone_part(use.dotted)
        library = name.partition(".")[0]
        remedy = f"`collections.{_RENAMED[name]}`" if library == "collections" else ""
        yield RawFinding(codes.LIBRARY_NAME, use.node, name, f"Today's {library} has no `{name}`", remedy)


@fixer()
def rewrite(job: Job) -> None:
    project = job.project
    if any(project.dotted(node).startswith("hydra.") for node in project.attributes("main", "instantiate")):
        job.note("From Python 3.11, Hydra before 1.3 imports only under `lightning-compat run`. Upgrade it.")
    for use in missing_names(project, _gone_part):
        name = _gone_part(use.dotted)
        if name in _RENAMED and (node := attribute_for(use, name)):
            with job.attempt(codes.LIBRARY_NAME, node):
                if name.startswith("collections."):
                    job.edit.add_import("import collections.abc", node)
                job.edit.replace(node, f"{job.edit.code(node.value)}.{_RENAMED[name]}")
