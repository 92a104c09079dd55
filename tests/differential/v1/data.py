"""The loaders of a 1.x combination."""

import project_data


def loaders_of(chosen, split):
    loaders = project_data.loaders_of(chosen, split)
    if split != "train" or "training_loaders" not in chosen:
        return loaders
    shorter = project_data.loaders_of({**chosen, "rows": 10}, split)
    return [loaders, shorter] if chosen["training_loaders"] == "list" else {"long": loaders, "short": shorter}


def loader_methods(chosen):
    """For a module, or for a data module."""

    def method(split):
        return lambda self: loaders_of(chosen, split)

    splits = ["train", "test", "predict"] + ["val"] * ("validation" not in chosen)
    return {f"{split}_dataloader": method(split) for split in splits}


def build_data_module(chosen):
    base = project_data.Data
    preparing = {name: vars(base)[name] for name in ("prepare_data", "setup")}
    return type("Data", base.__bases__, {"chosen": chosen, **preparing, **loader_methods(chosen)})()
