"""The callbacks that 1.1 to 1.9 made anew. Their arguments, hooks and methods are not those of the earlier ones."""
