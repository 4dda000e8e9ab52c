"""The judge: a small network that turns views into the probability of an edge.

``inputs.py``, ``network.py`` and ``ruling.py`` are pure. ``examples.py`` and ``training.py`` make its
weights, from simulations alone.
"""
