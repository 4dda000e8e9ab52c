"""Pictures of a graph, and the HTML report that holds them."""
