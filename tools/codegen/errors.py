"""The one error that the generator reports without a traceback."""

import difflib
from collections.abc import Iterable


class ConfigurationError(Exception):
    """A fault in a schema, a manifest or the user's options."""


def suggestion(name: str, known: Iterable[str]) -> str:
    """Returns a hint naming the nearest known name, or nothing."""
    nearest = difflib.get_close_matches(name[:100].lower(), list(known), n=1)
    return f' Did you mean "{nearest[0]}"?' if nearest else ""
