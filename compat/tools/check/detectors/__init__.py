"""Each detector takes a file and its project, and yields sightings."""

from compat.tools.check.detectors import (
    arguments,
    attributes,
    configs,
    hooks,
    libraries,
    meanings,
    metrics,
    names,
    outputs,
    readings,
    uncalled,
)

FOR_CODE = tuple(
    module.detect
    for module in (outputs, hooks, uncalled, attributes, readings, arguments, names, libraries, metrics, meanings)
)
FOR_YAML = (configs.detect,)
