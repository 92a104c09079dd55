"""The one training loop of every old release. It asks the release's record for each difference."""
