"""torchaudio's `load`, `save` and `info`, its backends and its SoX effects."""

from __future__ import annotations

from types import ModuleType
from typing import Any

from compat.drift.audio import sox_effects
from compat.drift.audio.backends import AudioMetaData, Backend
from compat.drift.patching import Changes
from compat.errors import user_error
from compat.releases.libraries.torchaudio import TorchaudioBehaviour

_NAMES = ("soundfile", "sox", "sox_io")
_CALLS = ("load", "load_wav", "save", "info")
_EFFECTS = ("apply_effects_file", "apply_effects_tensor", "effect_names")
_ADDED_LATER = ("backend", "buffer_size")  # neither says anything about the samples


def apply(torchaudio: ModuleType, changes: Changes, old_audio: TorchaudioBehaviour) -> None:
    if hasattr(torchaudio, "set_audio_backend"):  # this one still has its backends
        return
    backends = {name: Backend(name, old_audio) for name in _NAMES}
    chosen = old_audio.default_backend

    def set_audio_backend(backend: str | None) -> None:
        nonlocal chosen
        if backend is not None and backend not in backends:
            raise user_error(RuntimeError(f"There is no audio backend {backend!r}. Choose from {', '.join(_NAMES)}."))
        chosen = backend or old_audio.default_backend

    def on_chosen_backend(name: str) -> Any:
        def call(*args: Any, **kwargs: Any) -> Any:
            args = (kwargs.pop("uri"), *args) if "uri" in kwargs else args
            kwargs = {key: value for key, value in kwargs.items() if key not in _ADDED_LATER}
            return getattr(backends[chosen], name)(*args, **kwargs)

        call.__module__ = "torchaudio"  # a data set may be pickled with it
        call.__name__ = call.__qualname__ = name
        return call

    choosing = {
        "set_audio_backend": set_audio_backend,
        "get_audio_backend": lambda: chosen,
        "list_audio_backends": lambda: list(_NAMES),
    }
    idle = dict.fromkeys(("initialize_sox", "shutdown_sox"), _do_nothing)
    calls = {name: on_chosen_backend(name) for name in _CALLS}
    for name, value in {**choosing, **idle, **calls, "AudioMetaData": AudioMetaData}.items():
        changes.replace(torchaudio, name, value)
    changes.add_module("torchaudio.backend", __path__=[], **choosing)
    changes.add_module("torchaudio.backend.utils", **choosing)
    changes.add_module("torchaudio.backend.common", AudioMetaData=AudioMetaData)
    for name, backend in backends.items():
        changes.add_module(f"torchaudio.backend.{name}_backend", **{call: getattr(backend, call) for call in _CALLS})
    effects = {name: getattr(sox_effects, name) for name in _EFFECTS}
    effects |= dict.fromkeys(("init_sox_effects", "shutdown_sox_effects"), _do_nothing)
    for name in ("torchaudio.sox_effects", "torchaudio.sox_effects.sox_effects"):
        changes.add_module(name, __path__=[], SoxEffectsChain=sox_effects.SoxEffectsChain, **effects)
    settings = dict.fromkeys(("set_verbosity", "set_buffer_size", "set_use_threads"), _do_nothing)
    changes.add_module("torchaudio.utils.sox_utils", **settings)


def _do_nothing(*_: Any) -> None:
    """There is no library of SoX to start, tune or stop."""
