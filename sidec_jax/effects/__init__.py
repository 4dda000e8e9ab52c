"""After the graph: a sparse linear model on its edges, and what that says of effects, time and groups."""
