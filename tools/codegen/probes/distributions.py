"""Finds installed distributions by name, without importing them."""

import json
import sys
from importlib import metadata


def describe(name: str) -> dict[str, str] | None:
    try:
        found = metadata.distribution(name)
    except metadata.PackageNotFoundError:
        return None
    return {"version": found.version, "site": str(found.locate_file(""))}


print(json.dumps({name: describe(name) for name in json.load(sys.stdin)}))
