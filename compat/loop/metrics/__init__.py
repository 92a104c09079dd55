"""From `self.log` to the callbacks, the bar and the logger."""
