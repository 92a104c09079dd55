"""The plumbing that every layer needs: paths, text, Python source, notebooks, TOML and safe writes."""
