"""``compare``: methods against systems, with seeds under ``vmap`` and stages that a rerun skips."""
