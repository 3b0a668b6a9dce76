"""Small Office files, books and PDFs, written for the tests."""

import io
import zipfile

WORD = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
DRAWING = "http://schemas.openxmlformats.org/drawingml/2006/main"
_OFFICE = "application/vnd.openxmlformats-officedocument"
_RELATIONSHIPS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"


def zipped(members):
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in members.items():
            archive.writestr(name, text, zipfile.ZIP_STORED if name == "mimetype" else None)
    return content.getvalue()


def members_of(content):
    archive = zipfile.ZipFile(io.BytesIO(content))
    return {name: archive.read(name).decode() for name in archive.namelist()}


def _package(parts):
    """Each part has its kind and its XML, and the first is the main one."""
    types = "".join(
        f'<Override PartName="/{name}" ContentType="{_OFFICE}.{kind}+xml"/>' for name, (kind, _) in parts.items()
    )
    rels = '<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>'
    main = f'<Relationship Id="r" Type="{_RELATIONSHIPS}/officeDocument" Target="{next(iter(parts))}"/>'
    space = "http://schemas.openxmlformats.org/package/2006"
    members = {
        "[Content_Types].xml": f'<Types xmlns="{space}/content-types">{rels}{types}</Types>',
        "_rels/.rels": f'<Relationships xmlns="{space}/relationships">{main}</Relationships>',
        "../media/a.png": "the picture",
    }
    return zipped(members | {name: text for name, (_, text) in parts.items()})


def run(text, style=""):
    return f'<w:r>{style and f"<w:rPr>{style}</w:rPr>"}<w:t xml:space="preserve">{text}</w:t></w:r>'


def paragraph(*content):
    return f"<w:p>{''.join(content)}</w:p>"


def docx(body, **others):
    def part(root, content):
        return f'<?xml version="1.0"?>\r\n<w:{root} xmlns:w="{WORD}" xmlns:r="{_RELATIONSHIPS}">{content}</w:{root}>'

    parts = {"word/document.xml": ("wordprocessingml.document.main", part("document", f"<w:body>{body}</w:body>"))}
    return _package(
        parts | {f"word/{kind}.xml": (f"wordprocessingml.{kind}", part(kind, own)) for kind, own in others.items()}
    )


def pptx(paragraphs):
    slide = f'<sld xmlns:a="{DRAWING}">{paragraphs}</sld>'
    main = "presentationml.presentation.main", "<presentation/>"
    return _package({"ppt/presentation.xml": main, "ppt/slides/slide1.xml": ("presentationml.slide", slide)})


def epub(body, **others):
    items = '<item href="a%20b.xhtml" media-type="application/xhtml+xml"/>'
    items += '<item href="toc.ncx" media-type="application/x-dtbncx+xml"/>'
    metadata = "<dc:title>The book</dc:title><dc:creator>The author</dc:creator><dc:language>en</dc:language>"
    members = {
        "mimetype": "application/epub+zip",
        "META-INF/container.xml": '<container><rootfiles><rootfile full-path="book/a.opf"/></rootfiles></container>',
        "book/a.opf": f'<package xmlns:dc="dc"><metadata>{metadata}</metadata><manifest>{items}</manifest></package>',
        "book/toc.ncx": "<ncx><navPoint><navLabel><text>The start</text></navLabel></navPoint></ncx>",
        "book/a b.xhtml": f'<html xml:lang="en"><head><title/></head><body>{body}</body></html>',
    }
    return zipped(members | {f"META-INF/{name}.xml": text for name, text in others.items()})


def pdf(*pages):
    """Each page is lines of a size, a height and text, or else its stream, already deflated."""
    kids = " ".join(f"{4 + 2 * index} 0 R" for index in range(len(pages)))
    objects = [
        b"<</Type/Catalog/Pages 2 0 R>>",
        f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}/MediaBox[0 0 600 800]".encode()
        + b"/Resources<</Font<</F 3 0 R>>>>>>",
        b"<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>",
    ]
    for page in pages:
        is_packed = isinstance(page, bytes)
        stream = (
            page
            if is_packed
            else "".join(f"BT /F {size} Tf 50 {y} Td ({text}) Tj ET\n" for size, y, text in page).encode()
        )
        head = f"<</Length {len(stream)}{'/Filter/FlateDecode' if is_packed else ''}>>stream\n".encode()
        objects += [
            f"<</Type/Page/Parent 2 0 R/Contents {len(objects) + 2} 0 R>>".encode(),
            head + stream + b"\nendstream",
        ]
    body = b"".join(b"%d 0 obj\n%b\nendobj\n" % pair for pair in enumerate(objects, 1))
    return b"%PDF-1.4\n" + body + b"trailer\n<</Root 1 0 R>>\n%%EOF\n"
