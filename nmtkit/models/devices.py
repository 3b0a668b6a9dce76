"""Choosing a torch device, and the precision that is fast on it."""

import torch

from nmtkit.errors import NmtkitError
from nmtkit.hardware import Device


def pick_device(wanted: Device) -> torch.device:
    present = {
        "cuda": torch.cuda.is_available(),
        "mps": torch.backends.mps.is_available(),
        "cpu": True,
    }
    if wanted == "auto":
        return torch.device(next(name for name, found in present.items() if found))
    if not present[wanted]:
        raise NmtkitError(f"--device {wanted}: torch {torch.__version__} finds no such device here")
    return torch.device(wanted)


def has_native_bf16(device: torch.device) -> bool:
    """Emulated bf16 is far slower than fp32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
