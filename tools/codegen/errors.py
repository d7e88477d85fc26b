"""The one error that the generator reports without a traceback."""

import difflib
import json
from collections.abc import Iterable


class ConfigurationError(Exception):
    """A fault in a schema, a manifest or the user's options."""


def quoted(value: object) -> str:
    """A user's value as they would type it, on one short line."""
    text = json.dumps(value, ensure_ascii=False, default=str)
    text = "".join(each if each.isprintable() else f"\\u{ord(each):04x}" for each in text[:200])
    return text if len(text) < 200 else f"{text}..."


def suggestion(name: str, known: Iterable[str]) -> str:
    """Returns a hint naming the nearest known name, or nothing."""
    nearest = difflib.get_close_matches(name[:100].lower(), list(known), n=1)
    return f' Did you mean "{nearest[0]}"?' if nearest else ""
