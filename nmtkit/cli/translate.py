"""`nmtkit translate`."""

import os
import re
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from nmtkit.cli import common, output, translation_files
from nmtkit.cli.flags import Flags, Given
from nmtkit.cli.translation_lines import Printer
from nmtkit.documents import formats
from nmtkit.errors import UsageError
from nmtkit.runtime.options import SearchOptions

InputFormat = StrEnum("InputFormat", list(formats.FORMATS))  # type: ignore[misc]


def command(
    *,
    paths: Annotated[list[str] | None, Argument(help="Files or folders to translate. Default: stdin.")] = None,
    text: Annotated[str | None, Option("--text", help="The text itself, in place of a file.")] = None,
    destination: Annotated[
        str | None,
        Option("--output", "-o", metavar="PATH", help="A file or folder; {lang} is each of -t zh,fr. Default: stdout."),
    ] = None,
    update: Annotated[
        bool, Option("--update", help="Keep what the output has, and translate what is new or changed.")
    ] = False,
    memory: Annotated[
        list[str] | None, Option("--memory", metavar="FILE", help="A corpus of approved translations. Repeatable.")
    ] = None,
    input_format: Annotated[
        InputFormat | None, Option(help="Default: by the file's suffix, and lines for stdin and .txt.")
    ] = None,
    columns: Annotated[
        list[str] | None, Option("--column", metavar="NAME", help="A table's column, by name or number. Repeatable.")
    ] = None,
    model: Annotated[
        list[str] | None,
        Option("--model", "-m", help="A folder, a bundled or Hugging Face name, or best. Repeat it for an ensemble."),
    ] = None,
    languages: common.Languages,
    source_prefix: common.SourcePrefix = None,
    prompt: common.TranslationPrompt = None,
    options: Annotated[Given, Flags(SearchOptions)],
    helper_model: Annotated[
        str | None, Option(metavar="MODEL", help="The second model of bidirectional or hierarchical search.")
    ] = None,
    glossary_file: Annotated[
        str | None, Option("--glossary", metavar="FILE", help="Lines of: source term TAB required translation.")
    ] = None,
    output_format: Annotated[
        Literal["text", "jsonl", "tsv", "fairseq"],
        Option("--format", help="tsv puts the source first; fairseq gives S-, H-, D- and P- lines."),
    ] = "text",
    print_alignment: Annotated[
        bool, Option("--print-alignment", help="Add word alignments, as SOURCE-TARGET pairs.")
    ] = False,
    attention: Annotated[bool, Option("--attention", help="Add attention weights to --format jsonl.")] = False,
    attention_plot: Annotated[
        Path | None, Option(metavar="IMAGE", help="Draw each sentence's attention: IMAGE, then IMAGE-2, ...")
    ] = None,
    runtime: common.RuntimeFlags,
    encoding: common.Encoding = "utf-8",
) -> None:
    """Translate text, one line out for each line in, or documents and folders.

    Example: echo "I am home." | nmtkit translate --beam 5

    Example: nmtkit translate README.md -o README.fr.md

    Example: nmtkit translate docs -t zh,fr -o 'site/{lang}'
    """
    from nmtkit import files
    from nmtkit.files import plots, safety
    from nmtkit.host import progress
    from nmtkit.inputs import settings
    from nmtkit.translation.router import GlossaryFile
    from nmtkit.translation.translator import Translator

    settings.create(SearchOptions, options).strategy(default="beam")  # a wrong call should not wait for the model
    if attention and output_format != "jsonl":
        raise UsageError("--attention needs --format jsonl")
    if print_alignment or attention or attention_plot:  # these show the model's own tokens
        options["raw"] = True
    is_about_lines = output_format != "text" or any(map(options.get, ("nbest", "raw", "replace_unk")))
    file, *others = paths = paths or ["-"]
    destination = None if destination == "-" else destination
    target, *other_targets = targets = re.split(" *, *", languages.pop("target_lang", "").strip(" ,"))
    is_project = bool(others or other_targets or update or os.path.isdir(file))
    is_project = is_project or formats.LANGUAGE in (destination or "") or (file != "-" and _is_folder(destination))
    kind = input_format or ("lines" if is_about_lines or is_project else _format_of(file, bool(columns)))
    if is_about_lines and (kind != "lines" or is_project or memory):
        what = kind if kind != "lines" else "folders, several files or targets, --update or --memory"
        raise UsageError(f"--format, --nbest, --raw and attention are for lines, not {what}")
    if columns and kind == "lines" and not is_project:
        raise UsageError("--column needs --input-format csv or tsv, and plain output")
    if text is not None and paths != ["-"]:
        raise UsageError("give either a file or --text")
    if text and files.NOT_TEXT.search(text):
        raise UsageError("--text is not valid UTF-8")
    if is_project and ("-" in paths or not (destination or update)):
        raise UsageError("folders, several files or targets, and --update need the files' names, and -o")
    outputs = {(destination or "").replace(formats.LANGUAGE, own) for own in targets}
    safety.name_outputs(*(filter(os.path.isfile, outputs - set(paths)) if is_project else outputs))
    plots.name_picture(attention_plot)
    translator = Translator(
        model,
        source_prefix=source_prefix,
        helper_model=helper_model,
        prompt=common.with_line_breaks(prompt),
        target_lang=target or None,
        **languages,
        **runtime,
    )
    if glossary_file:
        if other_targets:
            raise UsageError("a glossary is for one target; translate into each in turn")
        files.open_binary(glossary_file).close()  # a missing file is refused before any work
        options["glossary"] = GlossaryFile(glossary_file, encoding)
    if kind == "lines" and not (is_project or memory):
        lines = files.read_lines(file, encoding) if text is None else re.split("\r?\n", text.removesuffix("\n"))
        results = progress.counted(translator.stream(lines, **options), " lines")
        printer = Printer(translator, options, print_alignment, attention, attention_plot)
        output.emit(printer.lines(results, output_format), destination)
        return
    options |= {"columns": columns or (), "encoding": encoding, "memory": memory or ()}
    if is_project or (destination and os.path.isfile(file)):
        options |= {"input_format": input_format, "update": update}
        translation_files.translate_paths(translator, paths, destination, ",".join(targets), options)
    else:
        translation_files.translate_one(translator, file, text, destination, formats.named(kind), options)


def _is_folder(path: str | None) -> bool:
    return bool(path and (path.endswith(os.sep) or os.path.isdir(path)))


def _format_of(file: str, has_columns: bool) -> str:
    from nmtkit import files

    return formats.format_of(file, files.opening_of(file, formats.OPENING_BYTES), has_columns).name
