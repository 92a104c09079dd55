"""What changed in torch's tensors, functions, random draws and data loading."""

PATCHES: dict[str, tuple[str, ...]] = {
    "torch_names": ("torch",),
    "torch_arguments": ("torch",),
    "strided_view": ("torch",),
    "fourier": ("torch",),
    "linear_algebra": ("torch",),
    "torch_load": ("torch",),
    "shuffle_order": ("torch",),
    "dropout": ("torch",),
    "multinomial": ("torch",),
    "worker_numpy": ("torch",),
    "worker_notices": ("torch",),
    "other_draws": ("torch",),
    "old_batches": ("torch",),
    "random_draws": ("torch",),
    "distributions": ("torch",),
    "clamp_gradient": ("torch",),
    # These change only the project's own calls, and must be the outermost wrappers to see who calls.
    "division": ("torch",),
    "result_types": ("torch",),
    "ties": ("torch",),
    "edge_gradients": ("torch",),
    "old_autograd": ("torch",),
    "unrepeatable": ("torch",),
}
