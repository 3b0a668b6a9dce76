"""A folder of 500 Markdown pages against the same text as lines, its memory as the folder grows, and a second run.

The pages are made of Wikipedia's paragraphs, with headings, lists, links, emphasis and code. The lines are their
passages with the same inline markup, so both runs give the model the same work. Plain lines have no markup.
"""

import os
import random
import re

import numpy as np
from harness import NMTKIT, as_input, emptied, lines_of, parser_for, print_machine, print_table, run

PAGES, PARAGRAPHS = 500, 3


def marked(paragraph, chance):
    """Every other paragraph has one word linked, stressed or set as code."""
    words = list(re.finditer(r"(?<= )[a-z]{4,}(?= )", paragraph))
    if not words or chance.random() < 0.5:
        return paragraph
    word = chance.choice(words)
    shape = chance.choice(["[{}](index.md)", "**{}**", "`{}`"])
    return paragraph[: word.start()] + shape.format(word[0]) + paragraph[word.end() :]


def page_of(paragraphs, chance):
    """Its text, and its passages."""
    title, *items = (" ".join(each.split()[-5:]).rstrip(".").capitalize() for each in paragraphs)
    body = [marked(each, chance) for each in paragraphs]
    blocks = [f"# {title}", *body, "\n".join(f"- {item}" for item in items)]
    return "\n\n".join([*blocks, "```sh\nmake install\n```"]) + "\n", [title, *body, *items]


def make_site(folder, paragraphs, pages, per_page):
    chance, passages = random.Random(0), []
    for number in range(pages):
        text, own = page_of(paragraphs[number * per_page :][:per_page], chance)
        path = folder / f"{number // 50}/{number}.md"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        passages += own
    return passages


def paragraphs_of(data):
    """Of two sentences each."""
    lines = lines_of(data / "monolingual/en-wikipedia.txt")
    sentences = list(dict.fromkeys(line for line in lines if re.fullmatch(r"[A-Z][A-Za-z ,']{40,160}\.", line)))
    return [" ".join(sentences[at : at + 2]) for at in range(0, len(sentences) - 1, 2)]


def timed(measure, *arguments):
    before = sum(os.times()[2:4])
    return measure(*arguments).seconds, sum(os.times()[2:4]) - before


def main():
    parser = parser_for(__doc__)
    parser.add_argument("--rounds", type=int, default=2)
    parser.add_argument("--memory", action="store_true", help="measure memory, on 500 to 4,000 short pages")
    arguments = parser.parse_args()
    work, paragraphs = emptied(arguments.out / "folders"), paragraphs_of(arguments.data)
    command = [*NMTKIT, "translate", "-s", "en", "-t", "fr"]
    print_machine()

    def folder_run(*flags):
        return run(*command, *flags, work / "docs", "-o", work / "out")

    if arguments.memory:
        rows = []
        for pages in (500, 2000, 4000):
            emptied(work / "out")
            make_site(emptied(work / "docs"), [" ".join(each.split()[:6]) for each in paragraphs], pages, 2)
            rows.append((pages, f"{folder_run('--beam', 1).megabytes:.0f}"))
        print_table(["Pages", "Peak MB"], rows)
        return
    passages = make_site(work / "docs", paragraphs, PAGES, PARAGRAPHS)
    (work / "lines.txt").write_text(text := as_input(passages))
    (work / "plain lines.txt").write_text(re.sub(r"\]\(index.md\)|[\[*`]", "", text))
    runs = {"plain lines": [], "lines": [], "folder": [], "second run": []}
    for number in range(arguments.rounds):
        for name in ("plain lines", "lines"):
            runs[name].append(timed(run, *command, work / f"{name}.txt", "-o", work / "lines.fr"))
        emptied(work / "out")
        runs["folder"].append(timed(folder_run))
        page = work / f"docs/5/{250 + number}.md"
        page.write_text(page.read_text().replace(".\n\n", " again.\n\n", 1))
        runs["second run"].append(timed(folder_run))
    plain, lines, folder, second = best = [np.min(own, axis=0) for own in runs.values()]
    print(f"{PAGES} pages, {sum(len(each.split()) for each in passages):,} words\n")
    rows = [(name, *own.round(2)) for name, own in zip(runs, best, strict=True)]
    shares = {
        "plain lines / folder": plain / folder,
        "lines / folder": lines / folder,
        "second / first": second / folder,
    }
    print_table(["Run", "Seconds", "CPU seconds"], rows + [(name, *own.round(3)) for name, own in shares.items()])


if __name__ == "__main__":
    main()
