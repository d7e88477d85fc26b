"""The `infiniops` command, its reference decoder and its benchmarks."""
