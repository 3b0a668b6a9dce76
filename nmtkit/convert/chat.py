"""A language model's tokenizer and chat template. The template is run once, here, and only its tokens are kept."""

import json
import re
import subprocess
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from nmtkit import files
from nmtkit.convert.checkpoints import Checkpoint
from nmtkit.convert.tokenizers import read_description
from nmtkit.errors import NmtkitError, excerpt
from nmtkit.inputs import limits
from nmtkit.tensors.protocols import Specials
from nmtkit.text.chat import Chat, Turn
from nmtkit.text.vocabulary import Vocabulary

_MESSAGE, _REPLY = "\ue000", "\ue001"  # private characters, which no template writes
_SANDBOX = str(Path(__file__).with_name("chat_sandbox.py"))
_PATIENCE = 20  # on a busy machine, the clock runs far ahead of a process's own time


def read_chat(checkpoint: Checkpoint) -> tuple[Vocabulary, Chat]:
    from nmtkit.text.tokenizer_vocabulary import TokenizerVocabulary

    description, controls = _with_controls_marked(checkpoint)
    stated = checkpoint.extra("special_tokens_map.json") | checkpoint.extra("tokenizer_config.json")
    named = {role: _spelling(token) for role, token in stated.items() if role.endswith("_token") and _spelling(token)}
    *prompts, answered = _rendered(checkpoint, stated, named) or [""]
    eos = _eos(checkpoint, controls.get(named.get("eos_token", "")), _split(answered.partition(_REPLY)[2], controls))
    bos = controls.get(named.get("bos_token", ""), eos)
    vocabulary = TokenizerVocabulary(description, Specials(pad=eos, unk=eos, bos=bos, eos=eos))
    ((framed,),) = vocabulary.encode_examples([["a"]])
    plain = Turn(tuple(framed[: framed.index(vocabulary.encode("a")[0])]))
    usual, direct = [_turn(text, controls, vocabulary) for text in prompts] or (None, None)
    return vocabulary, Chat(plain, usual, direct, tuple(sorted(controls.values())))


def _with_controls_marked(checkpoint: Checkpoint) -> tuple[str, dict[str, int]]:
    """Qwen leaves tokens such as <think> unmarked, and the tokenizer would then find them in a user's text."""
    parts = json.loads(read_description(checkpoint))
    for token in (added := parts.get("added_tokens", ())):
        token["special"] |= bool(re.fullmatch(r"<.+>|\[.+\]", token["content"]))
    return json.dumps(parts, ensure_ascii=False), {token["content"]: token["id"] for token in added if token["special"]}


def _spelling(token: Any) -> str:
    spelling = token.get("content") if isinstance(token, dict) else token
    return spelling if isinstance(spelling, str) else ""


def _eos(checkpoint: Checkpoint, own: int | None, after_reply: list[str | int]) -> int:
    """Of the tokens at which it may stop, the one that ends a reply."""
    listed = checkpoint.extra("generation_config.json").get("eos_token_id", checkpoint.config.get("eos_token_id"))
    ends = [end for end in (own, *(listed if isinstance(listed, list) else [listed])) if isinstance(end, int)]
    if not ends:
        raise NmtkitError(f"{checkpoint.name} names no token that ends a text")
    return next((end for piece in after_reply for end in ends if end == piece), ends[0])


def _split(text: str, controls: Mapping[str, int]) -> list[str | int]:
    """Plain text, which may be empty, by turns with the ids of control tokens."""
    pattern = "|".join(map(re.escape, sorted(controls, key=len, reverse=True))) or "(?!)"
    return [controls[piece] if place % 2 else piece for place, piece in enumerate(re.split(f"({pattern})", text))]


def _turn(text: str, controls: Mapping[str, int], vocabulary: Vocabulary) -> Turn:
    def ids(pieces: list[str | int]) -> tuple[int, ...]:
        return tuple(
            own for piece in pieces for own in (vocabulary.encode(piece) if isinstance(piece, str) else [piece])
        )

    (*opening, before), (after, *closing) = (_split(side, controls) for side in text.split(_MESSAGE))
    return Turn(ids(opening), str(before), str(after), ids(closing))


def _rendered(checkpoint: Checkpoint, stated: dict[str, Any], tokens: dict[str, str]) -> list[str]:
    """A message as usual, without reasoning, and with its reply; or nothing, if there is no template."""
    path = checkpoint.folder / "chat_template.jinja"
    template = files.read_text(path) if path.exists() else stated.get("chat_template")
    if isinstance(template, list):
        template = {each["name"]: each["template"] for each in template}["default"]
    if not template:
        return []
    message, reply = {"role": "user", "content": _MESSAGE}, {"role": "assistant", "content": _REPLY}
    asking = {**tokens, "messages": [message], "add_generation_prompt": True, "tools": None, "documents": None}
    answered = asking | {"messages": [message, reply], "add_generation_prompt": False}
    texts = _in_sandbox(template, [asking, asking | {"enable_thinking": False}, answered])
    if isinstance(texts, list) and all(text.count(_MESSAGE) == 1 for text in texts[:2]):
        return texts
    cause = excerpt(texts, 200) if isinstance(texts, str) else "it does not write the message once"
    raise NmtkitError(f"{checkpoint.name}: its chat template is refused ({cause})")


def _in_sandbox(template: str, calls: list[dict[str, Any]]) -> list[str] | str:
    """What each call writes, or why it could not be had."""
    command, seconds = [sys.executable, "-P", _SANDBOX], limits.TEMPLATE_SECONDS
    given = json.dumps([template, calls, limits.TEMPLATE_CHARACTERS, seconds, limits.TEMPLATE_MEMORY_BYTES]).encode()
    with suppress(subprocess.TimeoutExpired):
        done = subprocess.run(command, input=given, capture_output=True, timeout=_PATIENCE * seconds)
        if done.returncode >= 0:  # no signal ended it
            return json.loads(done.stdout) if done.stdout else done.stderr.decode(errors="replace").strip()[-200:]
    return f"it runs for more than {seconds} seconds"
