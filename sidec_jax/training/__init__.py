"""Long computations: cached stages, their keys, and the one training loop."""
