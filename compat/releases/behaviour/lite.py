"""`LightningLite`, from 1.5, and the `Fabric` that it became in 1.9."""

from __future__ import annotations

from typing import Literal

from compat.releases.timeline import before, behaviours, changes, since


@behaviours
class Lite:
    #: The wheel holds this second package, and the distribution `lightning` holds both under its own name.
    lite_package: Literal["lightning_lite", "lightning_fabric"] | None = changes(
        None, {"1.8.0": "lightning_lite", "1.9.0": "lightning_fabric"}, case="v1_lite_packages", harmless=True
    )
    #: With `precision=64`, `setup` converts the module, and a forward pass leaves torch's default dtype as it was.
    #: Otherwise the script converts it, and a forward pass leaves float32.
    lite_doubles_module: bool = since("1.8.0", case="v1_lite")
    #: The `state_dict` of the module that `setup` returns holds the weights below each of these names, if any.
    lite_module_prefixes: tuple[str, ...] = changes(
        ("_module",), {"1.7.0": ("_forward_module", "_original_module"), "1.8.0": ()}, case="v1_lite", harmless=True
    )
    #: Given optimizers, `setup` returns a tuple and not a list.
    lite_setup_returns_tuple: bool = since("1.9.0", case="v1_batch_sampler_arguments", harmless=True)
    #: A LightningModule that was set up logs, and finds its optimizers and its backward pass, through `self.fabric`.
    modules_know_their_fabric: bool = since("1.9.0", case="v1_lite_packages", harmless=True)

    #: Several devices without a strategy mean "ddp_spawn", and not "ddp".
    lite_spawns_by_default: bool = before("1.9.0", case="v1_lite_ranks", harmless=True)
    #: As `run` starts, ranks that do not inherit the random state are seeded again with the seed of `seed_everything`.
    lite_reseeds_ranks: bool = before("1.9.0", case="v1_lite")
    #: The ranks share out what these samplers draw. For the others, they share out the rows of the dataset.
    lite_wraps_samplers: Literal["none", "all", "custom"] = changes(
        "none", {"1.7.0": "all", "1.9.0": "custom"}, case="v1_lite"
    )
    #: A loader that is shared out among ranks shuffles, even if it did not before.
    lite_always_shuffles: bool = before("1.8.4", case="v1_lite")
    #: Each pass over a loader tells its sampler a new epoch. Otherwise the ranks' order is the same in every epoch.
    lite_sets_sampler_epoch: bool = since("1.9.0", case="v1_lite")
