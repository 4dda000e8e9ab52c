"""Trajectories and true graphs, and the readers that make them from files and tables."""
