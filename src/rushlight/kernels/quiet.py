"""Runs NumPy without its floating-point warnings."""

from __future__ import annotations

import contextvars

import numpy as np

_context = contextvars.Context()
_context.run(np.seterr, all="ignore")

#: `quiet().run(f, *args)` costs under 0.1 µs, where `np.errstate` costs over 1 µs. Each call gets
#: a copy, since a context can be entered only once at a time.
quiet = _context.copy
