"""Operators for LLM inference: one function and one class for each.

Outputs follow the inputs; left out, they are allocated and returned. Every function also takes
`stream` (a raw handle; by default the framework's current stream) and `implementation_index`
(a slot; by default the lowest active one).
"""

from infini.ops import _core, _prepared

__version__ = _core.version
get_num_threads = _core.get_num_threads
set_num_threads = _core.set_num_threads

_operators = _prepared.public_names()
__all__ = sorted(_operators)
globals().update(_operators)
