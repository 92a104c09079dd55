"""The one training loop of every old release. It asks the release for each difference."""
