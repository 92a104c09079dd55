"""The objects that a Trainer holds. Each keeps its private state; what scripts read and write stays on the Trainer."""
