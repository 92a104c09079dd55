"""What changed in torch's layers, losses, initialisers, optimizers and schedulers. See docs/drift-training.md."""

# Where two patches wrap one function, the later is called first.
_IN_ORDER = """
    training_names truncated_normal module_dict_order batch_counts
    padding convolution_methods interpolation grid_sampling layer_gradients channel_dropout
    blind_queries attention transformer_layers transformer_inference tf32
    binary_cross_entropy ignored_targets likelihood_losses margin_losses distances
    zero_grad gradient_clipping optimizer_steps optimizer_state
    scheduler_start scheduler_closed_form scheduler_sequence scheduler_state scheduler_verbose scheduler_base
    layer_arguments
"""
PATCHES: dict[str, tuple[str, ...]] = dict.fromkeys(_IN_ORDER.split(), ("torch",))
