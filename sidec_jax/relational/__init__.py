"""NRI and IPSI: networks that give each trajectory a graph of its own, with typed edges.

This file imports nothing, so that the settings can be read without loading Flax.
"""
