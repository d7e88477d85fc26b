"""The index tensors that describe one step's batch."""

from dataclasses import dataclass

from infiniops.decoder.memory import Tensor


@dataclass(frozen=True)
class Batch:
    """The new tokens of several sequences, end to end."""

    tokens: Tensor
    positions: Tensor  # As rows of the rotary table; see `Rope.first_row`.
    slots: Tensor  # Where each token's key and value go.
    block_table: Tensor
    query_offsets: Tensor
    key_offsets: Tensor
    key_counts: Tensor
    last_tokens: Tensor
    most_queries: int
    most_keys: int
    # Where all the sequences' keys are, end to end. Only latent attention's prefill has them.
    key_slots: Tensor = None
    # For recurrent layers: each sequence's row of their states, and whether it has begun before.
    state_rows: Tensor = None
    has_state: Tensor = None
