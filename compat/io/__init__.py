"""The plumbing that every layer needs: paths, text, Python source, notebooks, TOML, git and safe writes."""
