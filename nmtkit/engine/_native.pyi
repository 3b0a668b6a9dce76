from collections.abc import Sequence
from typing import Any

from nmtkit.protocols import State, Tokens

def kernels() -> list[str]: ...

class Model:
    def __init__(
        self, config: dict[str, Any], weights: object, kernel: str, threads: int, /
    ) -> None: ...
    def start(self, sources: Sequence[Tokens], /) -> State: ...
