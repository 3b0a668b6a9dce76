"""What a run leaves for people to read: a JSON-lines log, a loss curve and TensorBoard events."""

import json
from pathlib import Path
from typing import Any

from nmtkit import files
from nmtkit.errors import NmtkitError, missing_extra
from nmtkit.files import plots

LOG = "log.jsonl"
CURVE = "loss.png"


class Journal:
    def __init__(self, save_dir: Path, resumed_at: int, tensorboard_dir: str | None) -> None:
        self._path = save_dir / LOG
        # A killed run logged past its last save, perhaps in half a line; those updates come again.
        whole_lines = self._path.read_bytes().split(b"\n")[:-1] if self._path.exists() else []
        records = [files.parse_json(line.decode(errors="replace"), self._path) for line in whole_lines if line]
        self._records = [record for record in records if record["update"] <= resumed_at]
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


def _open_board(folder: str) -> Any:
    try:
        from torch.utils.tensorboard import SummaryWriter
    except ImportError:
        raise missing_extra("--tensorboard-logdir", "tensorboard") from None
    return SummaryWriter(folder)
