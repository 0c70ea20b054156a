"""Scaled dot-product attention, in memory that is linear in the lengths. `launch` is the way in.

Operands are (batch, heads, length, features), with any strides but neighbouring features. Keys and
values may have fewer heads than queries. A mask has four dimensions, of which any may be 1.

Query i sees the keys up to i + `reach`. `stats[b, h]` has two rows, which hold for each query the
shift of its scores and the reciprocal of the sum of their exponentials, or 0 if it sees no key.
One logarithm would lose that sum beside a mask as large as the dtype's lowest number.
"""
