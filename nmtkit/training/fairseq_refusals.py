"""fairseq-train's flags and values that we cannot honour, each with the nearest thing that we have."""

from collections.abc import Mapping
from fnmatch import fnmatchcase
from typing import Any

from nmtkit.errors import UsageError

_NEEDLESS = "leave it out"
_NEAREST = {
    "fp16* memory-efficient-* amp* *loss-scale": "use --precision, whose default is bf16 where the hardware has it",
    "tpu": "use --device",
    "distributed-* ddp-* device-id nprocs-per-node find-unused-parameters use-bmuf *model-parallel* zero-sharding":
        "run it under torchrun",
    "num-workers data-buffer-size": f"{_NEEDLESS}, as batches need no workers",
    "log-format log-file no-progress-bar": f"{_NEEDLESS}: log.jsonl has every figure, and only a terminal gets a bar",
    "wandb-project aim-* azureml-logging": "use --tensorboard-logdir",
    "restore-file reset-* continue-once": "use --finetune-from-model, after `nmtkit import`; the same command resumes",
    "keep-* no-save* no-last-checkpoints": f"{_NEEDLESS}: only the best weights and the last state are kept",
    "store-ema ema-*": "use --average-decay",
    "save-interval": "use --save-interval-updates",
    "validate-interval validate-after-updates disable-validation": "use --validate-interval-updates",
    "max-tokens-valid batch-size-valid max-sentences-valid required-*-multiple": "use --max-tokens alone",
    "max-source-positions max-target-positions truncate-source skip-invalid-size-inputs-valid-test":
        "use --max-positions, which cuts long sentences",
    "min-lr stop-min-lr": "use --max-update or --patience",
    "force-anneal lr-shrink lr-period-updates total-num-update end-learning-rate": "use --lr-scheduler linear",
    "*-layerdrop quant-noise-*": "use --dropout",
    "*-embed-path": "use --embeddings",
    "adaptive-*": "use --softmax-samples",
    "left-pad-* sentence-avg report-accuracy scoring": _NEEDLESS,
    "checkpoint-activations offload-activations": "use a smaller --max-tokens with --update-freq",
    "eval-tokenized-bleu eval-bleu-detok-args": "use --tokenizer",
    "lang-pairs lang-dict langs *-langtok sampling-method upsample-primary": "give `nmtkit preprocess` several --train",
    "user-dir": "register the architecture with an entry point, as examples/plugin does",
}  # fmt: skip
_VALUES: dict[str, tuple[tuple[Any, ...], str]] = {
    "optimizer": (("adam", "muon"), "use adam or muon"),
    "lr-scheduler": (("inverse_sqrt", "fixed", "linear"), "use linear, which falls to 0, or inverse_sqrt or fixed"),
    "criterion": (("label_smoothed_cross_entropy", "cross_entropy"), "use label_smoothed_cross_entropy"),
    "task": (("translation",), "give `nmtkit preprocess` a --task, or several --train for several languages"),
    "bpe": (("sentencepiece", "subword_nmt", "fastbpe"), "use --spm or --bpe-codes"),
    "dataset-impl": (("mmap", "lazy", "cached"), "binarise with --dataset-impl mmap"),
    "train-subset": (("train",), "name its files train"),
    "valid-subset": (("valid",), "name its files valid, valid1 and so on"),
    "attention-dropout": ((0,), "use --dropout alone"),
    "activation-dropout": ((0,), "use --dropout alone"),
    "relu-dropout": ((0,), "use --dropout alone"),
    "eval-bleu-detok": (("moses",), "use --tokenizer space, without which BLEU is of detokenised text"),
}
_ARCHITECTURES = {
    "fconv* lightconv*": "use conv",
    "lstm_*": "use lstm-attention",
    "multilingual_transformer*": "use transformer, and give `nmtkit preprocess` several --train",
    "transformer_lm*": "use transformer-lm, after `nmtkit preprocess --task lm`",
}


def refuse(given: Mapping[str, Any]) -> None:
    """All at once, so that a long command is mended in one go."""
    refusals = [found for name, value in given.items() if (found := _refusal(name.replace("_", "-"), value))]
    if refusals:
        raise UsageError(f"cannot honour {'; '.join(refusals)}")


def _refusal(flag: str, value: Any) -> str | None:
    if nearest := _look_up(flag, _NEAREST):
        return f"--{flag} ({nearest})"
    if flag == "arch" and (nearest := _look_up(str(value), _ARCHITECTURES)):
        return f"--arch {value} ({nearest})"
    if flag in _VALUES and value is not None and _as_compared(value) not in _VALUES[flag][0]:
        return f"--{flag} {value} ({_VALUES[flag][1]})"
    return None


def _look_up(name: str, table: Mapping[str, str]) -> str | None:
    return next((table[key] for key in table if any(fnmatchcase(name, pattern) for pattern in key.split())), None)


def _as_compared(value: Any) -> float | str:
    try:
        return float(value)
    except (TypeError, ValueError):
        return str(value).lower()
