"""The behaviours in which releases differ, one topic a file. `compat.releases.timeline` says how to declare one."""
