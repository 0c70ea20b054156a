"""FSDP is not supported. These names exist for the libraries that import them."""

from ..._refusals import refuse

refuse(
    globals(),
    "FSDP",
    """
    BackwardPrefetch CPUOffload CPUOffloadPolicy FSDPModule FullOptimStateDictConfig
    FullStateDictConfig FullyShardedDataParallel MixedPrecision MixedPrecisionPolicy OffloadPolicy
    ShardingStrategy StateDictType fully_shard
    """,
)
