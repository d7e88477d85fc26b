"""Marlin's layouts, as permutations of dimensions."""

from support.quantized import words_of

EVENS_FIRST = {4: [0, 2, 4, 6, 1, 3, 5, 7], 8: [0, 2, 1, 3]}
# vLLM's ids.
UINT4B8, UINT8B128 = 1125899907892224, 1125899923621888
UINT4, UINT8, E4M3 = 1125899906843648, 1125899906844672, 2814749767172868


def marlin_of(codes, bits, is_a_8bit):
    """Of [K, N]. A tile's lane has runs of channels from two halves, for every eighth column."""
    k, n = codes.shape
    run = 4 if is_a_8bit else 2
    tiles = codes.view(-1, 2, 4, run, n * run // 128, 16 // run, 8).permute(0, 4, 6, 2, 5, 1, 3)
    order = {4: [0, 4, 1, 5, 2, 6, 3, 7], 8: None}[bits] if is_a_8bit else EVENS_FIRST[bits]
    return words_of(tiles.reshape(k // 16, 16 * n), bits, order)


def wide(terms):
    return terms.unflatten(-1, (-1, 8, 8)).transpose(-1, -2).flatten(-3)


def narrow(terms):
    return terms.unflatten(-1, (-1, 4, 4, 2)).transpose(-2, -3).flatten(-4)


def marlin_zeros(zeros, bits, is_a_8bit):
    return words_of(wide(zeros), bits, None if is_a_8bit else EVENS_FIRST[bits])
