"""One file for each old construct, with its finder for `check` and its fixer for `migrate`.

Importing this package imports every file in it, and so fills `compat.tools.registry`.
"""

import pkgutil
from importlib import import_module

for _module in pkgutil.iter_modules(__path__):
    import_module(f"{__name__}.{_module.name}")
