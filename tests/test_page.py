"""The page, in Chromium. Translations are compared with the API's own."""

import os
import re
import shutil
from pathlib import Path

import pytest
import requests
from playwright.sync_api import expect, sync_playwright
from samples import STORK_TOWER
from serving import running

CHROMIUM = os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("chromium-browser")
HOUSE, DOG = "The house is old.", "I have a dog."
MARKUP = '<img src=x onerror="document.title=1"><b>dog</b>'

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs chromium on the PATH, or in CHROMIUM")
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    with running(tmp_path_factory.mktemp("cache")) as server:
        yield server


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=["--disable-gpu"])


@pytest.fixture
def visit(browser):
    """A page must throw nothing, break no policy, and ask no other host."""
    problems = []

    def open_page(server, view="", **options):
        page = browser.new_page(**options)
        page.on("pageerror", problems.append)
        page.on("console", lambda said: "Failed to load" in said.text or said.type != "error" or problems.append(said))
        page.on("request", lambda request: server.address in request.url or problems.append(request))
        page.route("**/poem", lambda route: route.continue_(url=f"{route.request.url}?seed=1"))
        page.goto(f"{server.address}/{view}")
        page.wait_for_selector("#tunes option", state="attached")
        return page

    yield open_page
    for context in browser.contexts:
        context.close()
    assert problems == []


def translated(server, text, source="en", target="zh", **fields):
    fields |= {"q": text, "source": source, "target": target}
    return requests.post(f"{server.address}/translate", fields).json()["translatedText"]


def test_translating_as_one_types(visit, served):
    page, text = visit(served, permissions=["clipboard-read", "clipboard-write"]), f"{HOUSE} {DOG}"
    page.get_by_label("Text to translate").fill(text)
    expect(page.locator("#output")).to_have_text(chinese := translated(served, text))
    expect(page.locator("#source option:checked")).to_have_text("English (detected)")
    page.locator(".sentence").last.hover()
    expect(page.get_by_role("tooltip")).to_contain_text(DOG)
    page.get_by_role("button", name="Copy").click()
    expect(page.locator("#copy")).to_have_text("Copied")
    assert page.evaluate("navigator.clipboard.readText()") == chinese

    page.get_by_label("Swap languages").click()
    expect(page.locator("#input")).to_have_value(chinese)
    expect(page.locator("#output")).to_have_text(translated(served, chinese, "zh", "en"))

    page.select_option("#source", "auto")
    page.fill("#input", f"{HOUSE}\n{MARKUP}\nКошка спит на столе.")  # English, so the target gives way
    expect(page.locator("#target")).to_have_value("zh")
    page.locator(".doubtful", has_text="Кошка").hover()
    expect(page.get_by_role("tooltip")).to_contain_text("Russian")
    expect(page.locator("#output")).to_contain_text("<img")
    assert (page.locator("main img, main b").count(), page.title()) == (0, "nmtkit")


def test_the_keyboard_alone_reaches_sources_and_alternatives(visit, served):
    page, sentences = visit(served), "#output .sentence"
    for _ in range(7):  # three views, the page's language, and two menus
        page.keyboard.press("Tab")
    page.keyboard.type(f"{HOUSE} {DOG}")
    expect(page.locator(sentences).nth(1)).to_have_text(best := translated(served, DOG))
    for key in ("Tab", "Tab", "Tab", "ArrowRight"):
        page.keyboard.press(key)
    expect(page.get_by_role("tooltip")).to_contain_text(DOG)
    page.keyboard.press("Enter")
    other = page.locator(".choice:focus").text_content()
    page.keyboard.press("Enter")
    expect(page.locator(f"{sentences}:focus")).to_have_text(other)
    expect(page.locator(".choice").first).to_have_text(best)


def test_a_dropped_file_comes_back_translated(visit, served):
    page = visit(served)
    drop = """([name, text]) => {
        const dataTransfer = new DataTransfer();
        dataTransfer.items.add(new File([text], name));
        document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
    }"""
    with page.expect_download() as download:
        page.evaluate(drop, ["笔记.md", f"# {HOUSE}\n"])
    assert download.value.suggested_filename == "笔记.zh.md"
    assert Path(download.value.path()).read_text("utf-8") == f"# {translated(served, HOUSE)}\n"

    page.set_input_files("#file", {"name": "a.csv", "mimeType": "text/csv", "buffer": f"n,text\n1,{DOG}\n".encode()})
    with page.expect_download() as download:
        page.keyboard.type("text\n")
    assert translated(served, DOG) in Path(download.value.path()).read_text("utf-8")

    page.evaluate(drop, ["<i>.png", "x"])
    expect(page.locator("#file-status")).to_contain_text("<i>.png is in a format that cannot be translated")


def test_three_poems_are_written_and_a_line_rewritten(visit, served):
    page = visit(served, "#write")
    page.get_by_label("Heads of the lines").fill("hello")
    page.keyboard.press("Enter")
    expect(page.locator("#write-error")).to_contain_text("The heads must be Chinese")
    page.get_by_label("Heads of the lines").fill("明月")
    page.keyboard.press("Enter")
    expect(page.locator(".poem")).to_have_count(3)
    poem = page.locator(".poem").first
    before = poem.locator(".characters").all_text_contents()
    assert [line[0] for line in before[::2]] == ["明", "月"]
    assert poem.locator(".line:nth-child(even) .rhyme[data-tone]").count() == 2

    poem.get_by_label("Rewrite line 3").press("Enter")
    expect(poem.locator(".characters").nth(2)).not_to_have_text(before[2])
    expect(poem.get_by_label("Rewrite line 3")).to_be_focused()
    after = poem.locator(".characters").all_text_contents()
    assert (after[:2], after[2][0], after[3]) == (before[:2], "月", before[3])
    poem.get_by_role("button", name="Undo").click()
    assert poem.locator(".characters").all_text_contents() == before


def test_faults_on_a_dark_chinese_phone(visit, served):
    page = visit(served, "#check", locale="zh-CN", color_scheme="dark", viewport={"width": 320, "height": 640})
    page.get_by_label("要检查的诗词").fill("登楼\n" + STORK_TOWER.replace("一层楼", "深山峰"))
    expect(page.locator(".character.fault")).to_have_text(["深", "峰"])
    expect(page.locator(".suggestion")).to_contain_text(["“深”可试改为", re.compile("“峰”可试改为：.*楼")])
    assert not re.search("[a-z]", page.locator("main").inner_text())
    page.get_by_label("重写第 4 句").click()
    expect(page.locator(".character.fault")).to_have_count(0)
    expect(page.locator("#pasted")).to_have_value(re.compile(f"^登楼\n{STORK_TOWER[:18]}.{{5}}。$"))
    assert max(map(int, re.findall(r"\d+", page.evaluate("getComputedStyle(document.body).backgroundColor")))) < 50
    page.get_by_role("button", name="English").click()
    for view in ("Translate", "Write a poem", "Check a poem"):
        page.get_by_role("link", name=view).click()
        expect(page.get_by_role("region", name=view)).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") == 320


def test_the_page_says_when_the_server_is_away_and_asks_for_its_key(visit, tmp_path):
    with running(tmp_path) as first:
        page = visit(first)
    page.fill("#input", HOUSE)
    expect(page.locator("#away")).to_be_visible()
    with running(tmp_path, "--api-key", "key", port=first.port) as second:
        page.locator("#key").fill("wrong")
        page.keyboard.press("Enter")
        expect(page.locator("#key-error")).to_have_text("That key is wrong.")
        page.keyboard.type("key\n")
        expect(page.locator("#output")).to_have_text(translated(second, HOUSE, api_key="key"))
        expect(page.locator("#away")).to_be_hidden()
