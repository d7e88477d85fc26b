"""The benchmarks: standard shapes, peers, and the ceilings that they are measured against."""
