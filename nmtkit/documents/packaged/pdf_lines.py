"""Prints a PDF's lines as JSON. It is a process of its own, since a few bytes of PDF can ask for any memory or time."""

import json
import sys
from collections.abc import Iterator
from typing import Any

import pypdfium2 as pdfium


def lines_of(page: Any) -> Iterator[dict[str, Any]]:
    text = page.get_textpage()
    first, characters = None, list[str]()
    for index in range(text.count_chars() + 1):
        character = chr(pdfium.raw.FPDFText_GetUnicode(text, index)) if index < text.count_chars() else "\n"
        is_hyphen = character in "\2\ufffe"  # how PDFium marks one that ends a line
        if character.strip() and (character.isprintable() or is_hyphen):
            first, last = index if first is None else first, index
        characters.append("\xad" if is_hyphen else character if character.isprintable() else " ")
        if character == "\n" or is_hyphen:
            if first is not None:
                left, bottom, _, top = text.get_charbox(first, loose=True)
                _, low, right, high = text.get_charbox(last, loose=True)
                words = " ".join("".join(characters).split())
                yield {
                    "text": words,
                    "left": left,
                    "right": right,
                    "bottom": bottom,
                    "size": max(top - bottom, high - low),
                }
            first, characters = None, []


if __name__ == "__main__":
    if sys.platform == "linux":  # macOS refuses this limit
        import resource

        resource.setrlimit(resource.RLIMIT_AS, (int(sys.argv[1]), int(sys.argv[1])))
    try:
        json.dump([list(lines_of(page)) for page in pdfium.PdfDocument(sys.stdin.buffer.read())], sys.stdout)
    except pdfium.PdfiumError as error:
        json.dump(str(error), sys.stdout)
