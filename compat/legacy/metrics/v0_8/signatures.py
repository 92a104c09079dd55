"""Making a class from a row of a table, with the signatures that the old class had."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from inspect import Parameter, Signature
from typing import Any

from compat.errors import user_error

REQUIRED: Any = Parameter.empty
SYNC = {"reduce_group": None, "reduce_op": None}


def inputs(names: Iterable[str]) -> dict[str, Any]:
    """The parameters of a `forward`. Only `sample_weight` may be left out."""
    return {name: None if name == "sample_weight" else REQUIRED for name in names}


def method(parameters: Mapping[str, Any], body: Callable[[Any, dict[str, Any]], Any]) -> Callable[..., Any]:
    """A method with `parameters`, names and defaults, that hands `body` the instance and every argument by name."""
    defaults = {"self": REQUIRED, **parameters}
    signature = Signature(
        [Parameter(name, Parameter.POSITIONAL_OR_KEYWORD, default=defaults[name]) for name in defaults]
    )

    def call(self: Any, *args: Any, **kwargs: Any) -> Any:
        try:
            bound = signature.bind(self, *args, **kwargs)
        except TypeError as error:
            raise user_error(TypeError(f"{type(self).__name__} takes ({', '.join(parameters)}): {error}")) from None
        return body(self, {name: bound.arguments.get(name, default) for name, default in parameters.items()})

    vars(call)["__signature__"] = signature
    return call
