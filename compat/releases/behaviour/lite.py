"""`LightningLite`, from 1.5, and the `Fabric` that it became in 1.9."""

from __future__ import annotations

from typing import Literal

from compat.releases.timeline import before, behaviours, changes, since


@behaviours
class Lite:
    """`LightningLite`, which came with 1.5, and `Fabric`."""

    #: - None: `pytorch-lightning` installs no second package.
    #: - "lightning_lite": `pytorch-lightning` also installs `lightning_lite`, and `lightning` holds both packages under
    #:   its own name.
    #: - "lightning_fabric": `pytorch-lightning` also installs `lightning_fabric`, and `lightning` holds both packages
    #:   under its own name.
    lite_package: Literal["lightning_lite", "lightning_fabric"] | None = changes(
        None, {"1.8.0": "lightning_lite", "1.9.0": "lightning_fabric"}, case="v1_lite_packages", harmless=True
    )
    #: With `precision=64` in `LightningLite` or `Fabric`,
    #: - True: `setup` converts the module, and a forward pass leaves torch's default dtype as it was.
    #: - False: the script has to convert the module, and a forward pass leaves torch's default dtype at float32.
    lite_doubles_module: bool = since("1.8.0", case="v1_lite")
    #: The `state_dict` of the module that Lite's `setup` returns holds the weights under each of these prefixes, if
    #: there are any.
    lite_module_prefixes: tuple[str, ...] = changes(
        ("_module",), {"1.7.0": ("_forward_module", "_original_module"), "1.8.0": ()}, case="v1_lite", harmless=True
    )
    #: When it is given optimizers, the `setup` of `LightningLite` or `Fabric` returns a tuple instead of a list.
    lite_setup_returns_tuple: bool = since("1.9.0", case="v1_batch_sampler_arguments", harmless=True)
    #: After `Fabric.setup`, a LightningModule logs, finds its optimizers and runs its backward pass through
    #: `self.fabric`.
    modules_know_their_fabric: bool = since("1.9.0", case="v1_lite_packages", harmless=True)

    #: In `LightningLite`, several devices without a strategy mean "ddp_spawn" instead of "ddp".
    lite_spawns_by_default: bool = before("1.9.0", case="v1_lite_ranks", harmless=True)
    #: As `LightningLite.run` starts, ranks that do not inherit the random state are seeded again with the seed of
    #: `seed_everything`.
    lite_reseeds_ranks: bool = before("1.9.0", case="v1_lite")
    #: In `LightningLite` or `Fabric`, the ranks divide among them:
    #: - "none": the samples of the dataset, and a custom sampler raises an error.
    #: - "all": what the dataloader's own sampler draws, whatever its class.
    #: - "custom": what a custom sampler draws, or else the samples of the dataset.
    lite_wraps_samplers: Literal["none", "all", "custom"] = changes(
        "none", {"1.7.0": "all", "1.9.0": "custom"}, case="v1_lite"
    )
    #: A dataloader that `LightningLite` divides among ranks shuffles, even if it did not before.
    lite_always_shuffles: bool = before("1.8.4", case="v1_lite")
    #: In `LightningLite` or `Fabric`, each pass over a dataloader calls `set_epoch` on its sampler, so the ranks get a
    #: new order in each epoch.
    lite_sets_sampler_epoch: bool = since("1.9.0", case="v1_lite")
