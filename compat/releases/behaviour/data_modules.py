"""How often a data module's hooks run."""

from __future__ import annotations

from typing import Literal

from compat.releases.timeline import before, behaviours, changes, since, words


@behaviours
class DataModules:
    """Data modules."""

    #: A data module's hook, such as `setup`, that has already run:
    #: - "by_trainer": is skipped by the Trainer, but runs again if the script calls it.
    #: - "always": is skipped, even if the script itself calls it.
    #: - "never": runs again each time that it is called.
    datamodule_hooks_run_once: Literal["by_trainer", "always", "never"] = changes(
        "by_trainer", {"1.3.0": "always", "1.6.0": "never"}, case="v1_data_module"
    )
    #: A data module's `prepare_data` runs only on the first rank of each machine, even if the script itself calls it.
    datamodule_prepares_on_first_rank: bool = before("1.3.0", case="v1_data_module_other_rank")
    #: The Trainer calls a data module's `teardown`.
    datamodule_is_torn_down: bool = since("1.3.0", case="v1_data_module")
    #: `LightningDataModule.from_datasets` takes these parameters, in this order.
    from_datasets_parameters: tuple[str, ...] = changes(
        words("train_dataset val_dataset test_dataset batch_size num_workers"),
        {"1.7.0": words("train_dataset val_dataset test_dataset predict_dataset batch_size num_workers")},
        case="v1_data_module_arguments",
        harmless=True,
    )
