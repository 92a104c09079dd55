"""What changed in torch's tensors, functions, random draws and data loading."""

_FOR_EVERYBODY = """
    torch_names torch_arguments strided_view fourier linear_algebra torch_load
    shuffle_order dropout multinomial worker_numpy worker_notices other_draws old_batches random_draws distributions
    clamp_gradient
"""
# These serve the project's own calls, and must be the outermost wrappers to see who calls.
_FOR_THE_PROJECT = "division result_types ties edge_gradients old_autograd unrepeatable"

PATCHES: dict[str, tuple[str, ...]] = dict.fromkeys(_FOR_EVERYBODY.split() + _FOR_THE_PROJECT.split(), ("torch",))
