"""What steps return, and the epoch ends that read it."""
