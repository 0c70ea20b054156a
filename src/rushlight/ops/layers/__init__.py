"""The ops behind the rarer layers and losses."""
