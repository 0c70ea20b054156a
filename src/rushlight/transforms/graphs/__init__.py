"""Traced programs: their nodes, their editing, and the Python that they print as."""
