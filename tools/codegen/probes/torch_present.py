"""Says whether torch is installed, without importing it."""

import importlib.util
import json

print(json.dumps(importlib.util.find_spec("torch") is not None))
