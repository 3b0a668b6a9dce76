"""A translation model on its back end, which serves any of its directions."""

from collections.abc import Sequence

from nmtkit.errors import NmtkitError, UsageError
from nmtkit.runtime.loading import Model, load
from nmtkit.runtime.options import Runtime
from nmtkit.runtime.prompts import known_translator
from nmtkit.runtime.scheduling import Scheduler
from nmtkit.search.ensemble import Ensemble
from nmtkit.store.config import PROMPTED
from nmtkit.store.folder import ModelFolder
from nmtkit.text.vocabulary import Vocabularies

NO_PROMPT = "--prompt needs a language model as --model; others take --source-prefix"


class TranslationModel:
    """Several `names` are an ensemble. `helper` is the second model of a bidirectional or hierarchical search."""

    def __init__(
        self, names: Sequence[Model], runtime: Runtime, helper: Model | None = None, prompt: str | None = None
    ) -> None:
        members = [load(name, runtime, "translation", PROMPTED) for name in names]
        helping = load(helper, runtime, "translation") if helper else None
        _require_compatible([member.folder for member in members], helping.folder if helping else None)
        self.loaded, self.folder = members[0], members[0].folder
        if prompt is not None and not self.folder.config.chat:
            raise UsageError(NO_PROMPT)
        self.prompt = prompt
        self.name = "+".join(
            name if isinstance(name, str) else own.folder.path.name for name, own in zip(names, members, strict=True)
        )
        decoders = [member.decoder() for member in members]
        self.decoder = decoders[0] if len(decoders) == 1 else Ensemble(decoders)
        self.scheduler = Scheduler(decoders[0].runs_on, self.loaded.runtime.cores)
        self.helper = helping.decoder() if helping else None
        self.helper_is_backwards = helping is not None and helping.folder.config.writes_backwards

    def directions(self) -> list[tuple[str, str]]:
        """Those that its description names."""
        config = self.folder.config
        if config.chat and (known := known_translator(config.provenance.get("imported_from", ""))):
            return known.directions()
        told = [pair.replace("*", config.source_lang or "en").split("-", 1) for pair in config.prefixes]
        pairs: Sequence[Sequence[str]] = (
            config.directions or told or [(config.source_lang or "", config.target_lang or "")]
        )
        return [(source, target) for source, target in pairs if source and target]


def _require_compatible(members: list[ModelFolder], helper: ModelFolder | None) -> None:
    first, *others = members
    for other in [*others, helper] if helper else others:
        if Vocabularies.digest(other.path) != Vocabularies.digest(first.path):
            raise NmtkitError(
                f"{other.path} and {first.path} have different vocabularies; see build-vocab --vocab-from"
            )
    if len({member.config.writes_backwards for member in members}) > 1:
        raise UsageError("an ensemble's models must write in one direction; a right-to-left one is a --helper-model")
