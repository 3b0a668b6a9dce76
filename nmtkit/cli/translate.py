"""`nmtkit translate`."""

import re
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from nmtkit.cli import common, output
from nmtkit.cli.flags import Flags, Given
from nmtkit.cli.translation_lines import Printer, warn
from nmtkit.documents import formats
from nmtkit.errors import UsageError
from nmtkit.runtime.options import SearchOptions

InputFormat = StrEnum("InputFormat", list(formats.FORMATS))  # type: ignore[misc]


def command(
    *,
    file: Annotated[str, Argument(help="Text to translate. Default: stdin.")] = "-",
    text: Annotated[str | None, Option("--text", help="The text itself, in place of a file.")] = None,
    destination: Annotated[
        str | None, Option("--output", "-o", metavar="FILE", help="Written only once all is done. Default: stdout.")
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
    """Translate text, one line out for each line in, or a document.

    Example: echo "I am home." | nmtkit translate --beam 5

    Example: nmtkit translate README.md -o README.fr.md
    """
    from nmtkit import files
    from nmtkit.files import plots, safety
    from nmtkit.host import progress
    from nmtkit.inputs import limits, settings
    from nmtkit.translation.translator import Translator

    settings.create(SearchOptions, options).strategy(default="beam")  # a wrong call should not wait for the model
    if attention and output_format != "jsonl":
        raise UsageError("--attention needs --format jsonl")
    if print_alignment or attention or attention_plot:  # these show the model's own tokens
        options["raw"] = True
    is_about_lines = output_format != "text" or any(map(options.get, ("nbest", "raw", "replace_unk")))
    kind = input_format or ("lines" if is_about_lines else formats.format_of(file, b"", bool(columns)).name)
    if is_about_lines and kind != "lines":
        raise UsageError(f"--format, --nbest, --raw and attention are for lines, not {kind}")
    if columns and kind == "lines":
        raise UsageError("--column needs --input-format csv or tsv, and plain output")
    if text is not None and file != "-":
        raise UsageError("give either a file or --text")
    if text and files.NOT_TEXT.search(text):
        raise UsageError("--text is not valid UTF-8")
    safety.name_outputs(destination)
    plots.name_picture(attention_plot)
    translator = Translator(model, source_prefix=source_prefix, helper_model=helper_model, **languages, **runtime)
    if glossary_file:
        from nmtkit.data.parallel import read_glossary

        source, target = (language or "" for language in translator.languages)
        options["glossary"] = read_glossary(glossary_file, (source, target), encoding)
    if kind == "lines":
        lines = files.read_lines(file, encoding) if text is None else re.split("\r?\n", text.removesuffix("\n"))
        results = progress.counted(translator.stream(lines, **options), " lines")
        printer = Printer(translator, options, print_alignment, attention, attention_plot)
        output.emit(printer.lines(results, output_format), destination)
        return
    text = files.read_verbatim(file, encoding, limits.TRANSLATED_CHARACTERS) if text is None else text
    counted = partial(progress.counted, unit=" passages")
    name = files.display_name(file)
    document = translator.translate_document(text, kind, columns=columns or (), name=name, progress=counted, **options)
    warn(document.warnings, set())
    output.emit([document.text], destination, end="")
