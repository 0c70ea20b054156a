"""Batch, group, layer and RMS normalization, as one computation.

Input is seen as (samples, channels, positions). The kinds differ in which *unit* of it shares a
mean and a variance, and in where the weight and bias apply:

    kind     unit                                   weight and bias
    batch    one channel of all samples             for each channel
    group    some channels of one sample            for each channel
    layer    one sample, which has one channel      for each position
    rms      the same, taking the mean to be zero   for each position
    given    like batch, with known statistics      for each channel

`fused` does a whole unit while it is in the cache. `split` reduces in one pass and applies in
another, for channels-last data, masks, and units too few to occupy the threads. `given` is a short
cut for inference. `reference` is the NumPy form.
"""
