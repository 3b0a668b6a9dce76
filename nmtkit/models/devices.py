"""Choosing a torch device, and the precision that is fast on it."""

import torch

from nmtkit.errors import NmtkitError
from nmtkit.host.hardware import Device, Precision
from nmtkit.models.matmul import int16_is_available


def pick_device(wanted: Device) -> torch.device:
    present = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available(), "cpu": True}
    if wanted == "auto":  # MPS has never passed our tests, so it must be asked for
        wanted = "cuda" if present["cuda"] else "cpu"
    if not present[wanted]:
        raise NmtkitError(f"--device {wanted}: torch {torch.__version__} finds no such device here")
    if wanted == "cuda":
        # torch prefers cuDNN's attention on an H100. It plans anew for each shape, and ours change at most steps.
        # The switch is the process's: torch's context manager sets the same one, and so is no safer among threads.
        torch.backends.cuda.enable_cudnn_sdp(False)
    return torch.device(wanted)


def pick_precision(wanted: Precision, device: torch.device) -> Precision:
    has_int16 = device.type == "cpu" and int16_is_available()
    if wanted == "int16" and not has_int16:
        raise NmtkitError("--precision int16 needs the native engine, on an x86 CPU with AVX2")
    if wanted != "auto":
        return wanted
    if has_native_bf16(device):
        return "bf16"
    # AVX-512 multiplies sixteen floats at once, as many as our AVX2 kernel does integers.
    return "int16" if has_int16 and torch.backends.cpu.get_cpu_capability() == "AVX2" else "fp32"


def has_native_bf16(device: torch.device) -> bool:
    """Emulated bf16 is far slower than fp32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
