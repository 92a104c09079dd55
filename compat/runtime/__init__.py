"""The loop's `Runtime`, on Lightning Fabric's strategies."""
