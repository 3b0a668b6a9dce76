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
    from nmtkit.runtime.catalogue import entries
    from nmtkit.runtime.loading import bundled_models, find_model
    from nmtkit.translation.routes import bundled_hops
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
    sections["pairs"] = {}
    for model, source, target in bundled_hops():
        sections["pairs"][f"{source}-{target}"] = {"summary": f"{model} (bundled)"}
    for (source, target), listed in sorted(entries().items()):
        earlier = sections["pairs"].get(f"{source}-{target}")
        named = f"{listed.model} ({listed.licence})"
        sections["pairs"][f"{source}-{target}"] = {
            "summary": f"{earlier['summary']}; best: {named}" if earlier else named
        }
    sections["pairs"]["any other two of these"] = {"summary": "through English"}
    sections["corpora"] = {name: {"summary": corpus.summary} for name, corpus in CORPORA.items()}
    sections["tunes"] = {
        tune.names[0]: {"summary": ", also ".join([f"{tune.to_write().size} characters", *tune.names[1:]])}
        for tune in all_tunes()
    }
    output.emit([output.to_json(sections)] if output_format == "json" else _lines(sections))


def _lines(sections: Mapping[str, Mapping[str, Any]]) -> Iterator[str]:
    for title, entries in sections.items():
        yield f"{title}:"
        for name, entry in entries.items():
            yield f"  {name}: {entry['summary']}"
            shown = " ".join(f"{key}={str(value).lower()}" for key, value in entry.get("settings", {}).items())
            yield from textwrap.wrap(shown, 100, initial_indent="      ", subsequent_indent="      ")
