"""Watching a call of the Trainer, to say afterwards which other releases would have trained differently."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any
from weakref import WeakValueDictionary

from compat.diagnostics import summary
from compat.launch import verdict
from compat.launch.install import Settings, current_settings
from compat.legacy.guessing.draws import RandomStates
from compat.loop.context import RunContext

if TYPE_CHECKING:
    from compat.legacy.trainer.trainer import Trainer

_used: WeakValueDictionary[int, Any] = WeakValueDictionary()  # the modules of earlier calls


class GuessWatcher:
    """Watches a fit to tell whether a guessed release mattered. It is idle unless other releases fit the project."""

    def __init__(self, run: RunContext[Trainer]) -> None:
        self._run, settings = run, current_settings()
        self._settings = settings if settings is not None and len(settings.fitting) > 1 else None
        if self._settings is None:
            return
        self._random_states, self._drew, self._has_progress = RandomStates.now(), False, False
        self._validation_may_draw, self._is_interrupted = True, False
        self._first_epoch = run.trainer._counters.epochs_started
        self._starts_in_eval_mode = any(not part.training for part in run.module.modules())
        # The Trainer keeps these, since a spawned rank is sent nothing else.
        run.trainer._goes_on |= any(id(part) in _used for part in run.module.modules())
        run.trainer._follows_calls |= summary.has_happened("call")

    @contextmanager
    def sanity_check(self) -> Iterator[None]:
        """What the check draws, or undoes, counts only if something else draws too."""
        if self._settings is None:
            yield
            return
        trainer, before = self._run.trainer, RandomStates.now()
        self._drew |= before.drew_since(self._random_states)
        self._has_progress = trainer.global_step > 0  # as from a file that it found unasked
        yield
        self._random_states = RandomStates.now()
        # Its batches stand for all of validation's, if it ran and its draws were kept.
        tells = bool(trainer.num_sanity_val_batches) and self._run.release.sanity_random_state == "kept"
        self._validation_may_draw = not tells or self._random_states.drew_since(
            before, len(trainer.val_dataloaders or ())
        )

    @contextmanager
    def training(self) -> Iterator[None]:
        """From 1.5, Ctrl-C leaves out the rest of the call, and the script goes on."""
        try:
            yield
        except KeyboardInterrupt:
            self._is_interrupted = True
            if self._run.trainer.global_rank == 0:
                self.fit_ends()
            self.call_ends()
            raise

    def fit_ends(self) -> None:
        if self._settings is None:
            return
        try:
            found = self._differences(self._settings)
        except Exception as error:  # the project's objects may raise anything, and the fit's work must not be lost
            found = {f"ways that are unknown, since comparing failed with {error!r:.200}": list(self._settings.fitting)}
        summary.count_differences(found)

    def call_ends(self) -> None:
        if self._settings is None:
            return
        trainer = self._run.trainer
        trainer._goes_on = True
        _used.update({id(part): part for part in self._run.module.modules() if part._parameters})
        summary.note_event("call")
        if trainer._function == "fit" and not trainer.tuner.is_running:
            verdict.say_unless_summarised()

    def _differences(self, settings: Settings) -> dict[str, list[str]]:
        # A run with a pin does not pay for these.
        from compat.detection.aspects import differences
        from compat.legacy.guessing.gathering import gather, loaders_of

        run, trainer = self._run, self._run.trainer
        training, validation = loaders_of(run)
        epochs = trainer._counters.epochs_started - self._first_epoch
        passes = epochs * len(training) + run.validations * len(validation)
        has_workers = any(getattr(loader, "num_workers", 0) for loader in (*training, *validation))
        facts = gather(
            run,
            settings,
            draws=self._drew or has_workers or RandomStates.now().drew_since(self._random_states, passes),
            validation_may_draw=self._validation_may_draw,
            was_interrupted=self._is_interrupted or trainer.interrupted,
            starts_in_eval_mode=self._starts_in_eval_mode,
            goes_on=trainer._goes_on or self._has_progress or trainer.resume_from_checkpoint is not None,
            follows_other_calls=trainer._follows_calls,
        )
        return differences(facts, settings.fitting)
