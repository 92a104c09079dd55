"""`Callback`, which users subclass."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from compat.legacy.signatures import idle_hook

if TYPE_CHECKING:
    from compat.legacy.module import LightningModule


def _idle(*parameters: str) -> Any:
    return idle_hook(*parameters, of_module=False)


class Callback:
    _holds_default_hooks = True

    setup = _idle()
    teardown = _idle()
    on_init_start = _idle()
    on_init_end = _idle()
    on_fit_start = _idle()
    on_fit_end = _idle()
    on_pretrain_routine_start = _idle()
    on_pretrain_routine_end = _idle()
    on_sanity_check_start = _idle()
    on_sanity_check_end = _idle()
    on_keyboard_interrupt = _idle()
    on_save_checkpoint = _idle()
    on_load_checkpoint = _idle("checkpointed_state")

    on_train_start = _idle()
    on_train_end = _idle()
    on_epoch_start = _idle()
    on_epoch_end = _idle()
    on_batch_start = _idle()
    on_batch_end = _idle()
    on_train_epoch_start = _idle()
    on_train_epoch_end = _idle()
    on_train_batch_start = _idle()
    on_train_batch_end = _idle()

    on_validation_start = _idle()
    on_validation_end = _idle()
    on_validation_epoch_start = _idle()
    on_validation_epoch_end = _idle()
    on_validation_batch_start = _idle()
    on_validation_batch_end = _idle()

    on_test_start = _idle()
    on_test_end = _idle()
    on_test_epoch_start = _idle()
    on_test_epoch_end = _idle()
    on_test_batch_start = _idle()
    on_test_batch_end = _idle()

    on_predict_start = _idle()
    on_predict_end = _idle()
    on_predict_epoch_start = _idle()
    on_predict_epoch_end = _idle()
    on_predict_batch_start = _idle()
    on_predict_batch_end = _idle()

    on_before_accelerator_backend_setup = _idle()
    on_configure_sharded_model = _idle()
    on_before_backward = _idle()
    on_after_backward = _idle()
    on_before_optimizer_step = _idle()
    on_before_zero_grad = _idle()
    on_exception = _idle()

    @property
    def state_key(self) -> str:
        return type(self).__qualname__

    def _generate_state_key(self, **options: Any) -> str:
        return f"{type(self).__qualname__}{options!r}"

    def state_dict(self) -> dict[str, Any]:
        return {}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        pass

    # Up to 0.6, callbacks had the hooks of Keras.
    on_train_begin = _idle("logs")
    on_epoch_begin = _idle("epoch", "logs")
    on_batch_begin = _idle("batch", "logs")

    def set_params(self, params: Any) -> None:
        self.params = params

    def set_model(self, model: LightningModule) -> None:
        self.model = model
