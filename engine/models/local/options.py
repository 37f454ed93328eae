"""The `options` that harness.toml can give a local model."""

from collections.abc import Mapping
from typing import Any

from engine.errors import InputError


def read_options(
    model: str, options: Mapping[str, Any], defaults: Mapping[str, float], most: float
) -> dict[str, float]:
    """The defaults, overridden by options that are numbers from 0 to `most`."""
    for name, value in options.items():
        if name not in defaults:
            raise InputError(
                f'harness.toml: local/{model} has no option "{name}". '
                f"Remove it, or use one of: {', '.join(defaults)}."
            )
        if isinstance(value, bool) or not isinstance(value, int | float) or not 0 <= value <= most:
            raise InputError(
                f'harness.toml: the option "{name}" of local/{model} is {value!r}. '
                f"Give a number from 0 to {most:g}, such as {defaults[name]:g}."
            )
    return {**defaults, **options}
