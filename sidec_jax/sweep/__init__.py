"""Benchmark sweeps: seeds under vmap, and stages that a rerun skips or resumes."""
