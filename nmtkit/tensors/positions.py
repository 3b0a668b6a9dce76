"""Position tables, shared by the torch networks and the engine."""

import numpy as np

from nmtkit.tensors.protocols import Floats, Ints


def sinusoids(length: int, width: int, tensor2tensor: bool = False) -> Floats:
    """(length, width): sines, then cosines. Rotary positions use the same angles.

    Tensor2Tensor's timescales, which Marian took, end at 10,000. The paper's stop one step short of it.
    """
    exponents = np.linspace(0, 1, width // 2) if tensor2tensor else np.arange(0, width, 2) / width
    angles = np.arange(length)[:, None] / 10_000**exponents
    return np.hstack([wave(angles).astype(np.float32) for wave in (np.sin, np.cos)])


def relative_buckets(buckets: int, distance: int, causal: bool) -> Ints:
    """T5's bucket for each key-minus-query offset from -distance to distance.

    Near offsets have a bucket each, and far ones share buckets on a logarithmic scale.
    """
    offsets = np.arange(-distance, distance + 1)
    if causal:
        first, gaps = np.zeros_like(offsets), np.maximum(-offsets, 0)
    else:
        buckets //= 2
        first, gaps = (offsets > 0) * buckets, np.abs(offsets)
    exact = buckets // 2
    scale = np.log(np.maximum(gaps, 1) / exact) / np.log(distance / exact)
    far = exact + (scale * (buckets - exact) + 1e-9).astype(np.int64)
    return first + np.where(gaps < exact, gaps, np.minimum(far, buckets - 1))
