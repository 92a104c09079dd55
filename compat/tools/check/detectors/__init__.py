"""Each detector takes a file and its project, and yields sightings."""

from compat.tools.check.detectors import arguments, attributes, configs, hooks, libraries, names, outputs

FOR_CODE = tuple(module.detect for module in (outputs, hooks, attributes, arguments, names, libraries))
FOR_YAML = (configs.detect,)
