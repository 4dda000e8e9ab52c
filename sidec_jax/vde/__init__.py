"""The variational dynamics encoder. Its modules import Flax, so import them by name where needed."""
