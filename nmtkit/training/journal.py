"""What a run leaves for people to read: a JSON-lines log, a loss curve and TensorBoard events."""

import json
import re
from pathlib import Path
from typing import Any

from nmtkit import files
from nmtkit.errors import NmtkitError, missing_extra
from nmtkit.files import plots, safety

LOG = "log.jsonl"
CURVE = "loss.png"
_OPENING = '{"split": "'
_RECORD = re.compile(re.escape(_OPENING) + r'\w+", "update": \d+,')


class Journal:
    def __init__(self, save_dir: Path, resumed_at: int, tensorboard_dir: str | None) -> None:
        self._path = save_dir / LOG
        # A killed run logged past its last save; those updates come again.
        self._records = [record for record in _read_log(self._path) if record["update"] <= resumed_at]
        files.write_lines(self._path, map(json.dumps, self._records))
        self._board = _open_board(tensorboard_dir) if tensorboard_dir else None

    def add(self, record: dict[str, Any]) -> None:
        self._records.append(record)
        try:
            with self._path.open("a", encoding="utf-8") as file:
                file.write(json.dumps(record) + "\n")
        except OSError as error:
            raise NmtkitError(f"cannot write {self._path}: {error.strerror}") from error
        if self._board:
            for name, value in record.items():
                if isinstance(value, float):
                    self._board.add_scalar(f"{record['split']}/{name}", value, record["update"])

    def close(self) -> None:
        if self._board:
            self._board.close()
        curves = {
            split: [(record["update"], record["loss"]) for record in self._records if record["split"] == split]
            for split in ("train", "valid")
        }
        if curves["train"]:
            plots.loss_curve(curves, self._path.with_name(CURVE))


def _read_log(path: Path) -> list[dict[str, Any]]:
    """Less the half line that a kill may leave. A file that is no log of ours is refused."""
    *lines, half = path.read_text("utf-8", "replace").split("\n") if path.exists() else [""]
    if not (all(map(_RECORD.match, filter(None, lines))) and _OPENING.startswith(half[: len(_OPENING)])):
        safety.require_ours([path], advice="use another --save-dir")
    return [files.parse_json(line, path) for line in lines if line]


def _open_board(folder: str) -> Any:
    try:
        from torch.utils.tensorboard import SummaryWriter
    except ImportError:
        raise missing_extra("--tensorboard-logdir", "tensorboard") from None
    return SummaryWriter(folder)
