"""The models that a translator can call on, each loaded once, and the legs that they serve."""

import logging
import os
import threading
from collections.abc import Sequence

from nmtkit.errors import UsageError
from nmtkit.host import progress
from nmtkit.runtime.loading import Model
from nmtkit.runtime.options import Runtime
from nmtkit.text.languages import same_language
from nmtkit.translation import routes
from nmtkit.translation.leg import Leg
from nmtkit.translation.model import NO_PROMPT, TranslationModel

log = logging.getLogger(__name__)


class Fleet:
    """Either the model that the user named, or whatever `routes` chooses."""

    def __init__(
        self,
        names: Sequence[Model],
        runtime: Runtime,
        prefix: str | None,
        helper: Model | None,
        prompt: str | None = None,
    ) -> None:
        self.runtime, self.prefix, self._helper = runtime, prefix, helper
        self._is_best = list(names) == [routes.BEST] and not os.path.isdir(routes.BEST)
        self.named = TranslationModel(names, runtime, helper, prompt) if names and not self._is_best else None
        if prompt is not None and not self.named:
            raise UsageError(NO_PROMPT)
        self._models: dict[str, TranslationModel] = {}
        self._legs: dict[tuple[str | None, str | None], list[Leg]] = {}
        self._loading = threading.Lock()
        self._has_advised = False

    def legs(self, source: str | None, target: str | None) -> list[Leg]:
        """A language that is left out is the named model's first, or else as `default_target` has it."""
        if (source, target) not in self._legs:
            with self._loading:
                if (source, target) not in self._legs:  # another thread may have made them meanwhile
                    self._legs[source, target] = self._new_legs(source, target)
        return self._legs[source, target]

    def pairs(self) -> list[tuple[str, str]]:
        """Each source and target that can be served without fetching anything."""
        return self.named.directions() if self.named else list(routes.local_pairs())

    def reads(self, source: str, target: str | None) -> bool:
        if not self.named:
            return routes.is_read_here(source)
        try:
            return bool(self.legs(source, target))
        except UsageError:
            return False

    def default_target(self, source: str) -> str | None:
        if self.named:
            return self.legs(source if self.reads(source, None) else None, None)[-1].reader.written_lang
        return "fr" if same_language(source, "en") else "en"

    def _new_legs(self, source: str | None, target: str | None) -> list[Leg]:
        if self.named:
            return [Leg(self.named, source, target, self.prefix)]
        source = source or "en"
        target = target or self.default_target(source) or "en"
        *before, last = routes.choose(source, target, self._is_best)
        hops = [*before, last._replace(target=target)]  # with its script or region
        if progress.wanted() and not self._has_advised and (advice := routes.advice(hops)):
            self._has_advised = True
            log.info(advice)
        for hop in hops:
            if hop.model not in self._models:
                self._models[hop.model] = TranslationModel([hop.model], self.runtime, self._helper)
        return [Leg(self._models[hop.model], hop.source, hop.target, self.prefix) for hop in hops]
