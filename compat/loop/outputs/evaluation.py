"""What the steps of an evaluation return and log, and the results that come of it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from torch import Tensor

from compat.core.closure_result import warn_of_unread_keys
from compat.core.collection import ResultCollection
from compat.core.dict_result import MONITORS
from compat.core.epoch_end import EpochMetrics, evaluation_items
from compat.core.result import Result
from compat.core.routing import require_eval_result, step_metrics
from compat.core.values import batch_weight, detached_items, is_metric_object
from compat.diagnostics import Place, add_to_summary, definition_of, warn_user
from compat.loop.context import RunContext
from compat.loop.hooks.dispatch import errors_located_at
from compat.loop.hooks.names import Hook, Mode, hook_for
from compat.loop.metrics.in_place import collection_for
from compat.loop.outputs.offloading import offloaded_evaluation_output
from compat.loop.outputs.rank_average import average_over_ranks
from compat.releases import OutputStyle


@dataclass
class _Loader:
    index: int | None  # None where it is the only one
    results: ResultCollection
    monitors: ResultCollection
    self_logged: ResultCollection
    outputs: list[Any] = field(default_factory=list)
    returned_results: bool = False


class EvaluationOutputs:
    def __init__(self, run: RunContext, mode: Mode, is_sanity: bool) -> None:
        self._run, self._mode, self._is_sanity = run, mode, is_sanity
        self._step_name = hook_for(mode, "{}_step")
        names = [hook_for(mode, "{}_end"), hook_for(mode, "{}_epoch_end")]  # the older name wins
        if mode == "test" and run.release.test_falls_back_on_validation_end:
            names += ["validation_end", "validation_epoch_end"]
        self._hook_name = next((name for name in names if run.hooks.module_override(name)), None)
        self._loaders: list[_Loader] = []
        self._origin: Place | None = None
        self._outcomes: list[EpochMetrics] = []
        self._hook_logs = EpochMetrics()
        self._last_logged: Result | None = None
        self._uncounted: tuple[_Loader, Result, int] | None = None  # the last batch's, with its weight
        self.returned: list[dict[str, Any]] = []  # what `trainer.test` reports

    @property
    def was_skipped(self) -> bool:
        return not self._loaders

    def start_loader(self, index: int | None, origin: Place | None) -> None:
        results, monitors, logged = (collection_for(self._run.release, training=False) for _ in range(3))
        self._loaders.append(_Loader(index, results, monitors, logged))
        self._origin = origin
        self._run.self_log.loader_idx = index

    def end_loader(self) -> None:
        self._run.self_log.end_loader()
        if self._run.release.epoch_end_follows_each_loader and self._hook_name is not None:
            self._outcomes += self._call_hook(self._hook_name, self._loaders[-1:])

    def add(self, output: Any, batch: Any, batch_idx: int, is_weighed: bool) -> None:
        run, release, loader, fx = self._run, self._run.release, self._loaders[-1], self._step_name
        if run.trainer.move_metrics_to_cpu and not isinstance(output, Result):
            output = offloaded_evaluation_output(output, release)
        if not release.reads_logging_keys:
            if self._hook_name is not None and output is not None:
                loader.outputs.append(output)
            if isinstance(output, Mapping) and self._hook_name is None:
                warn_of_unread_keys(output, self._origin)
        elif isinstance(output, Result):
            require_eval_result(fx, output)
            loader.returned_results = True
            if self._mode == "test":
                run.predictions.add(output.pop("predictions", {}))
            if not self._is_sanity:
                self._log_step(output, batch_idx, release)
            weight = batch_weight(batch, release.evaluation_batch_weight) if is_weighed else 1
            output.track_batch_size(weight)
            if self._hook_name is None:
                loader.results.add_to_epoch(fx, output, weight, style=release)
                loader.monitors.add_monitors(fx, output)
            else:
                loader.outputs.append(output)
        elif self._hook_name is not None:
            if output is not None or not release.step_outputs_are_results:
                loader.outputs.append(output)
        elif release.step_outputs_are_results and loader.index is None and isinstance(output, (Mapping, Tensor)):
            self._outcomes.append(EpochMetrics.of(output, release, self._origin))
        elif isinstance(output, Mapping) and output.keys() & {"log", release.bar_key, "val_loss"}:
            warn_user(
                f"What {fx} returns reaches no logger and no callback, as in Lightning {release.version}. Reduce it "
                f"in {self._mode}_epoch_end.",
                place=self._origin,
            )

        row = run.self_log.end_evaluation_batch(self._is_sanity)
        if not self._is_sanity:
            self._log_step_row(row, batch_idx)
        if self._uncounted is not None:
            self._count_logged()
        logged = self._last_logged = run.self_log.take()
        if logged is not None:
            style = run.self_log.style
            if not self._is_sanity or release.sanity_logs_steps:
                self._log_step(logged, batch_idx, style)
            self._uncounted = loader, logged, batch_weight(batch, style.evaluation_batch_weight)

    def _count_logged(self) -> None:
        if self._uncounted is not None:
            (loader, logged, weight), self._uncounted = self._uncounted, None
            loader.self_logged.add_to_epoch(self._step_name, logged, weight, loader.index, self._run.self_log.style)

    def _join_last_batch(self) -> None:
        """A name that the epoch end logs too takes the place of the last batch's value."""
        self_log = self._run.self_log
        if self._uncounted is None or self_log.pending is None or not self_log.drops_as_release:
            return
        logged, later = self._uncounted[1], self_log.pending
        for name in logged.keys() & later.keys() - {"meta"}:
            logged[name], logged["meta"][name] = later[name], later["meta"][name]
            add_to_summary(
                "quirk",
                f"`{name}` is logged both in the step and in the epoch end. In the mean that callbacks got, the epoch "
                "end's value replaced the last batch's.",
            )

    def _log_step(self, result: Result, batch_idx: int, style: OutputStyle) -> None:
        metrics = step_metrics(result, style, with_bare_names=False)
        self._log_step_row(metrics["log"], batch_idx)
        self._run.metrics.bar.update(metrics["pbar"])

    def _log_step_row(self, row: dict[str, Any], batch_idx: int) -> None:
        trainer, rule, step = self._run.trainer, self._run.release.evaluation_rows_count, batch_idx
        if rule == "batch_index":  # each epoch has a curve of its own over the batches
            row = {f"{name}/epoch_{trainer.current_epoch}": value for name, value in row.items()}
        else:
            split = "val" if self._mode == "validation" else "test"
            key = split, self._loaders[-1].index if rule == "each_loader" else None
            step = trainer._evaluation_rows.get(key, 0)
            trainer._evaluation_rows[key] = step + 1
        if row:
            trainer.log_metrics(row, {}, step=step)

    def log_epoch_values(self) -> None:
        """Send the epoch's logged values to the logger, and report them for each loader."""
        run = self._run
        row, results = run.self_log.sum_up_evaluation([loader.index for loader in self._loaders])
        if self._is_sanity:
            return
        if self._hook_name is None and any(name in each.callback for each in self._outcomes for name in row):
            add_to_summary(
                "quirk",
                "Where a step both logged and returned a metric, callbacks got the last batch's value, not the mean.",
            )
        if row:
            run.trainer.log_metrics(row, {})
        # Returned dicts that are not one for each loader come ahead of the loaders' results. [v1_several_loaders]
        if len(self.returned) == len(results):
            self.returned = [own | result for own, result in zip(self.returned, results, strict=True)]
        else:
            self.returned += results

    def conclude(self) -> None:
        """Run the epoch end, or reduce the Results that have none."""
        run, release = self._run, self._run.release
        run.self_log.end_batches()
        if self._hook_name is None:
            reduced = [each for each in self._loaders if each.returned_results]
            self._outcomes += [EpochMetrics.of_epoch(each.results, release, each.monitors) for each in reduced]
        elif not release.epoch_end_follows_each_loader:
            self._outcomes = self._call_hook(self._hook_name, self._loaders)
        logs_empty_row = release.logs_empty_evaluation_rows == "always" and not release.step_outputs_are_results
        if logs_empty_row and not self._outcomes:
            self._outcomes = [EpochMetrics()]
        for outcome in self._outcomes if release.drops_zero_monitors else ():
            if outcome.monitors:
                outcome.monitors = {name: value for name, value in outcome.monitors.items() if not _is_zero(value)}
        if release.epoch_end_joins_last_batch:
            self._join_last_batch()
        self._count_logged()
        if self._is_sanity and release.sanity_stays_in_metric_objects:
            logged = [*(run.self_log.take() or {}).values(), *(self._last_logged or {}).values()]
            if any(map(is_metric_object, logged)):
                add_to_summary(
                    "quirk", "The first validation's metric objects also counted the sanity check's batches."
                )
            return
        self._hook_logs = run.take_epoch_logs()
        if self._is_sanity:
            self._reset_metric_objects()
        elif not release.has_self_log:  # for a new `on_*_epoch_end` to read
            for loader in self._loaders:
                run.metrics.callback.update(loader.self_logged.metrics(False, style=run.self_log.style)["callback"])

    def _call_hook(self, name: Hook, loaders: list[_Loader]) -> list[EpochMetrics]:
        run, release = self._run, self._run.release
        items = [evaluation_items(loader.outputs) for loader in loaders]
        answer = run.call_epoch_end(name, items[0] if len(items) == 1 else items)
        for loader in loaders:
            loader.outputs = []
        has_ranks = run.trainer.world_size > 1 and not run.trainer.use_horovod
        if release.ddp_averages_evaluation_results and has_ranks and isinstance(answer, dict):
            average_over_ranks(answer, [])
        origin = definition_of(getattr(run.module, name))
        if not release.reads_logging_keys:
            warn_of_unread_keys(answer if isinstance(answer, Mapping) else {}, origin)
            return []
        if release.logs_empty_evaluation_rows == "unless_result_is_empty" and isinstance(answer, Mapping | None):
            answer = answer or []
        outcomes = []
        for result in answer if isinstance(answer, list) else [answer]:
            if release.step_outputs_are_results and not isinstance(result, Mapping | Tensor | None):
                warn_user(f"{name} returned {type(result).__name__}, which is ignored. Return a dict.", place=origin)
                result = None
            with errors_located_at(getattr(run.module, name)):
                outcomes.append(EpochMetrics.of(result, release, origin))
            if isinstance(result, Mapping) and not release.callback_metrics_hold_log_and_bar:
                top_level = {key: value for key, value in result.items() if key not in ("log", release.bar_key)}
                outcomes[-1].callback = detached_items(top_level)
        return outcomes

    def tell_callbacks_early(self) -> None:
        """The first of two updates that 0.9 and 0.10 made to `callback_metrics`."""
        store, rule = self._run.metrics, self._run.release.early_callback_metrics
        from_results = bool(self._loaders) and self._loaders[0].returned_results
        for outcome in self._outcomes:
            if rule == "flattened" and from_results:
                store.callback = dict(outcome.monitors or {})
            elif rule == "flattened":
                store.callback.update(outcome.flat)
            elif outcome.monitors is not None and from_results:
                store.callback.update(outcome.monitors)
            elif outcome.monitors is not None:  # dict steps that end in an EvalResult [dict_val_loss_alias]
                store.callback.update(outcome.flat)
                if "val_loss" in outcome.flat:
                    store.callback.update(dict.fromkeys(MONITORS, outcome.flat["val_loss"]))

    def last_callback_metrics(self) -> dict[str, Any] | None:
        if not self._outcomes:
            return {} if len(self._loaders) > 1 and self._run.release.logs_by_hook else None
        last = self._outcomes[-1]
        return last.callback if last.monitors is None else last.monitors

    def publish(self) -> None:
        run, release = self._run, self._run.release
        self._publish_self_logged()
        is_last_alone = len(self._loaders) == 1 and release.lone_loader_has_one_result
        for outcome in self._outcomes[-1:] if is_last_alone else self._outcomes:
            monitors = {} if self._mode == "test" else outcome.monitors or {}
            if not release.returned_dicts_reach_callbacks:
                outcome.callback = {}
            if release.evaluation_result_is_the_bar:
                outcome.bar = outcome.callback
            run.metrics.bar.update(outcome.bar)
            if outcome.log or (release.logs_empty_evaluation_rows != "never" and not run.is_mixed):
                run.trainer.log_metrics(outcome.log, {})
            if not run.is_mixed:
                run.metrics.tell_callbacks(monitors | outcome.callback)
            else:  # where a release replaced them, that would drop what self.log has given
                run.metrics.callback.update(monitors | outcome.callback)
            run.self_log.report(outcome.callback)
            reports_all = outcome.monitors is None or release.forked_name_holds == "epoch"
            reported = outcome.bar | outcome.log | (outcome.callback if reports_all else {})
            if reported:
                self.returned.append(reported)
        self._reset_metric_objects()

    def _publish_self_logged(self) -> None:
        run, row, release = self._run, {}, self._run.release
        last = EpochMetrics()
        if release.logs_last_evaluation_batch and self._last_logged is not None:
            last = EpochMetrics.of(self._last_logged, run.self_log.style, None)
            add_to_summary(
                "quirk",
                f"For each self.log in {self._step_name}, the logger got the last batch's value, not the mean over "
                "the batches.",
            )
        run.metrics.show(last)
        run.metrics.show(self._hook_logs)
        for loader in self._loaders:
            if len(loader.self_logged):
                outcome = EpochMetrics.of_epoch(loader.self_logged, run.self_log.style)
                run.metrics.show(outcome)
                row.update(outcome.log)
                own = outcome.callback | self._hook_logs.log
                self.returned.append(dict(run.metrics.callback) if release.has_self_log else own)
            elif self._hook_logs.log and (release.reports_lone_epoch_end or not run.self_log.drops_as_release):
                self.returned.append(dict(self._hook_logs.log))
        row = last.log or row
        if row or self._hook_logs.log:
            is_fixed = release.evaluation_row_has_fixed_step and run.self_log.drops_as_release
            run.trainer.log_metrics(row | self._hook_logs.log, {}, run.trainer.global_step if is_fixed else None)

    def _reset_metric_objects(self) -> None:
        for loader in self._loaders:
            loader.results.reset()
            loader.self_logged.reset()


def _is_zero(value: Any) -> bool:
    return isinstance(value, Tensor) and value.numel() == 1 and not value
