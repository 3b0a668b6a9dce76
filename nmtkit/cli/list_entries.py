"""`nmtkit list`."""

import textwrap
from collections.abc import Iterator, Mapping
from dataclasses import asdict
from typing import Any

from nmtkit.cli import common, output


def command(output_format: common.ReportFormat = "text") -> None:
    """List architectures and search strategies with their settings, models, language pairs, corpora and tunes.

    Example: nmtkit list
    """
    from nmtkit.data.download import CORPORA
    from nmtkit.registry import ARCHITECTURES, STRATEGIES
    from nmtkit.runtime.loading import bundled_models, find_model
    from nmtkit.runtime.prompts import known_translators
    from nmtkit.verse.tunes import all_tunes

    sections: dict[str, dict[str, Any]] = {"architectures": {}, "strategies": {}}
    for name in ARCHITECTURES.names():
        entry = ARCHITECTURES[name]
        values = asdict(entry.settings) | dict.fromkeys(entry.fitted, "auto")
        sections["architectures"][name] = {"summary": f"{entry.summary} [{entry.family}]", "settings": values}
    for name in STRATEGIES.names():
        strategy = STRATEGIES[name]
        sections["strategies"][name] = {
            "summary": (strategy.__doc__ or "").split("\n")[0],
            "settings": asdict(strategy()),
        }
    sections["models"] = {name: {"summary": f"bundled, {find_model(name).config.task}"} for name in bundled_models()}
    sections["language models"] = {
        name: {"summary": f"{len(own.languages.split())} languages, {own.billions} billion weights ({own.licence})"}
        for name, own in known_translators().items()
    }
    sections["pairs"] = _pairs() | {"any other two of these": {"summary": "through English"}}
    sections["corpora"] = {name: {"summary": corpus.summary} for name, corpus in CORPORA.items()}
    sections["tunes"] = {
        tune.names[0]: {"summary": ", also ".join([f"{tune.to_write().size} characters", *tune.names[1:]])}
        for tune in all_tunes()
    }
    output.emit([output.to_json(sections)] if output_format == "json" else _lines(sections))


def _pairs() -> dict[str, Any]:
    """Each one's best model, with the scores that its publisher gives, and the model that serves it now."""
    from nmtkit.runtime.catalogue import entries
    from nmtkit.translation.routes import local_hops

    pairs, local = {}, {pair: hop.model for pair, hop in local_hops().items()}
    for pair, entry in sorted(entries().items()):
        default = local.get(pair)
        facts = [entry.model, f"{entry.megabytes} MB"] if entry.megabytes else [entry.model]
        facts += [f"spBLEU {entry.spbleu:.1f}", f"COMET {entry.comet:.3f}"] if entry.spbleu else []
        place = "here" if default == entry.model else f"not here, so {default} serves" if default else "not here"
        summary = f"{', '.join(facts)} ({entry.licence}); {place}"
        pairs["-".join(pair)] = {"summary": summary, **entry._asdict(), "here": place == "here", "default": default}
    return pairs


def _lines(sections: Mapping[str, Mapping[str, Any]]) -> Iterator[str]:
    for title, entries in sections.items():
        yield f"{title}:"
        for name, entry in entries.items():
            yield f"  {name}: {entry['summary']}"
            shown = " ".join(f"{key}={str(value).lower()}" for key, value in entry.get("settings", {}).items())
            yield from textwrap.wrap(shown, 100, initial_indent="      ", subsequent_indent="      ")
