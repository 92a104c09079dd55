"""What runs inside the processes that `migrate --prove` starts.

The migrated code must not be able to import this package, so these modules import each other by relative names, and
reach no further than the observer does.
"""
