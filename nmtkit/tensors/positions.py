"""Position tables, shared by the torch networks and the engine."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from nmtkit.tensors.protocols import Floats, Ints


def sinusoids(length: int, width: int, tensor2tensor: bool = False) -> Floats:
    """(length, width): sines, then cosines.

    Tensor2Tensor's timescales, which Marian took, end at 10,000. The paper's stop one step short of it.
    """
    exponents = np.linspace(0, 1, width // 2) if tensor2tensor else np.arange(0, width, 2) / width
    return _waves(length, 10_000**exponents)


def rotations(length: int, settings: Any) -> Floats:
    """(length, head width): the sines, then the cosines, of the angle by which each pair of a head turns."""
    base, stretch = getattr(settings, "rotary_base", 10_000), getattr(settings, "rotary_stretch", ())
    return _waves(length, base ** (np.arange(0, settings.head_size, 2) / settings.head_size) * (stretch or 1))


def _waves(length: int, timescales: NDArray[np.float64]) -> Floats:
    angles = np.arange(length)[:, None] / timescales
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
