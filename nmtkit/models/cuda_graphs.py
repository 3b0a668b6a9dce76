"""A decoder step replayed as a CUDA graph: one launch in place of hundreds."""

import threading
from collections.abc import Callable, Hashable
from functools import partial

import torch
from torch import Tensor

from nmtkit.models.parts import Tensors

Step = Callable[[Tensor, Tensors, Tensors], Tensor]

_GRAPHS_KEPT, _BYTES_KEPT = 48, 1 << 29
_capturing = threading.Lock()


def _shapes(context: Tensors, cache: Tensors) -> Hashable:
    return tuple(tensor.shape for tensors in (context, cache) for tensor in tensors.values())


def record(work: Callable[[], Tensor]) -> Callable[[], Tensor]:
    """A function that repeats the kernels of `work`, on the same buffers."""
    graph, stream = torch.cuda.CUDAGraph(), torch.cuda.Stream()
    stream.wait_stream(torch.cuda.current_stream())
    with _capturing, torch.cuda.stream(stream):
        work()  # libraries set themselves up on a first run
        torch.cuda.synchronize()
        torch.cuda.empty_cache()  # cached memory cannot be freed during a capture
        graph.capture_begin(capture_error_mode="thread_local")
        output = work()
        graph.capture_end()
    torch.cuda.current_stream().wait_stream(stream)

    def replay() -> Tensor:
        graph.replay()
        return output

    return replay


class _Capture:
    """A graph and the buffers that it reads and writes. The step must update its cache in place."""

    def __init__(self, step: Step, context: Tensors, cache: Tensors) -> None:
        self.shapes = _shapes(context, cache)
        self.context = {name: tensor.clone() for name, tensor in context.items()}
        self.cache = {name: tensor.clone() for name, tensor in cache.items()}
        self.tokens = cache["position"].new_zeros(len(cache["position"]), 1)
        self.bytes = sum(tensor.nbytes for tensor in (*self.context.values(), *self.cache.values()))
        self.replay = record(partial(step, self.tokens, self.context, self.cache))


class GraphedStep:
    """The use of a capture by one decoding state, which ends when the state lets go of it."""

    def __init__(self, capture: _Capture, idle: list[_Capture]) -> None:
        self.capture = capture
        self._idle = idle

    def __del__(self) -> None:
        self._idle.append(self.capture)

    def run(self, tokens: Tensor, context: Tensors, cache: Tensors) -> Tensor:
        """Step, leaving `context` and `cache` pointing at the graph's own buffers."""
        capture = self.capture
        for tensors, buffers in ((context, capture.context), (cache, capture.cache)):
            for name, buffer in buffers.items():
                if tensors[name] is not buffer:
                    tensors[name] = buffer.copy_(tensors[name])
        capture.tokens.copy_(tokens)
        return capture.replay()


class GraphPool:
    def __init__(self, step: Step) -> None:
        self._step = step
        self._idle: list[_Capture] = []
        self._lock = threading.Lock()

    def fit(self, current: GraphedStep | None, context: Tensors, cache: Tensors) -> GraphedStep:
        """A graph for these shapes: the current one, an idle one, or a new one."""
        shapes = _shapes(context, cache)
        if current is not None and current.capture.shapes == shapes:
            return current
        if current is not None:  # its buffers are about to be free for others
            for tensors in (context, cache):
                tensors.update({name: tensor.clone() for name, tensor in tensors.items()})
        with self._lock:
            found = next((capture for capture in self._idle if capture.shapes == shapes), None)
            if found is not None:
                self._idle.remove(found)
            while self._idle[_GRAPHS_KEPT:] or sum(idle.bytes for idle in self._idle) > _BYTES_KEPT:
                del self._idle[0]
        return GraphedStep(found or _Capture(self._step, context, cache), self._idle)
