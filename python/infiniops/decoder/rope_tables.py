"""Tables of rotary angles on the device, which grow with the sequences."""

from infiniops.decoder.memory import Memory, Tensor
from infiniops.decoder.rope import Rope


class RopeTable:
    def __init__(self, rope: Rope, head_size: int, memory: Memory) -> None:
        self._rope, self._head_size, self._memory = rope, head_size, memory
        self._positions = 0
        self._outgrown: list[Tensor] = []  # A captured step may still read one.
        self.rows: Tensor = None

    def grow_to(self, positions: int) -> None:
        if self._positions < positions:
            self._outgrown.append(self.rows)
            self.rows = self._memory.upload(self._rope.table(2 * positions, self._head_size))
            self._positions = 2 * positions
