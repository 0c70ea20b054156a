"""The script that `rushlight demo` runs, and its data."""
