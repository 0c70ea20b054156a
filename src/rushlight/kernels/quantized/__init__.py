"""Products and look-ups that read int8, float8 and int4 weights as they are stored."""

from .formats import CODES, TINY
from .launch import decode_rows, product, product_launch
from .reference import Weights

__all__ = ["CODES", "TINY", "Weights", "decode_rows", "product", "product_launch"]
