"""The projects for 1.1 to 1.9, whose code shares little with that of the releases before."""
