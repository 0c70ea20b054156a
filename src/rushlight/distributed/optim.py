"""Distributed optimizers are not supported. These names exist for libraries that import them."""

from .._refusals import refuse

refuse(globals(), "distributed training", "PostLocalSGDOptimizer ZeroRedundancyOptimizer")
