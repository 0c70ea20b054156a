"""The functions that layers are made of. They hold no state."""
