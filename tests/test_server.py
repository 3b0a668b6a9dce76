"""The API, against what the library itself gives, so that no model's wording is assumed."""

import json
import logging
import shutil
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import quote

import pytest
from samples import LIKE_A_DREAM, STORK_TOWER, sentence_pairs, write
from starlette.testclient import TestClient

from nmtkit import Translator
from nmtkit.documents.formats import FORMATS
from nmtkit.inputs import limits
from nmtkit.runtime.loading import BUNDLED
from nmtkit.server import downloads
from nmtkit.server.access import Access, origin_named
from nmtkit.server.app import build_app
from nmtkit.server.fields import Fields
from nmtkit.server.languages import Pairs, usual_code
from nmtkit.server.translating import Translating
from nmtkit.text import chinese
from nmtkit.translation.routes import BUNDLED_TRANSLATORS

HOUSE, DOG, STATION = "The house is old.", "I have a dog.", "车站在哪里？"
EN_FR = {"source": "en", "target": "fr"}
FORM = {"Content-Type": "application/x-www-form-urlencoded"}
WORKING = ["/translate", "/translate_sentences", "/translate_file", "/detect", "/poem", "/check_poem"]


def client_of(translators, **keywords):
    return TestClient(build_app(translators, **keywords), "http://localhost:5000")


@pytest.fixture(scope="module")
def translator():
    return Translator(threads=1)


@pytest.fixture
def client(translator, monkeypatch):
    monkeypatch.setattr("nmtkit.translation.downloads.download", lambda entry: pytest.fail(f"{entry} is fetched"))
    with client_of([translator]) as opened:
        yield opened


@pytest.fixture
def expected(translator):
    return lambda text, source="en", target="fr": translator.between(source, target).translate(text)[0].text


def translate(client, q, **fields):
    return client.post("/translate", json={"q": q, **EN_FR, **fields}).json()


def translate_file(client, name, content, **fields):
    return client.post("/translate_file", data=EN_FR | fields, files={"file": (name, content)})


def test_every_way_to_send_chinese_reads_as_utf8(client, expected):
    fields, rest = {"q": STATION, "source": "zh", "target": "en"}, "source=zh&target=en"
    answers = [
        client.post("/translate", content=f"q={STATION}&{rest}".encode(), headers=FORM),
        client.post("/translate", data=fields),
        client.post("/translate", files={name: (None, value) for name, value in fields.items()}),
        client.post("/translate", content=json.dumps(fields, ensure_ascii=False).encode("utf-8-sig"), headers=FORM),
        client.post(f"/translate?q={quote(STATION)}&{rest}"),
        client.post(f"/translate?{rest}", data={"q": STATION}),
        client.post(f"/translate?{rest}", json={"q": STATION}),
    ]
    assert [answer.json()["translatedText"] for answer in answers] == [expected(STATION, "zh", "en")] * 7


def test_lists_lines_and_html(client, expected):
    house, dog = expected(HOUSE), expected(DOG)
    assert translate(client, [HOUSE, ""])["translatedText"] == [house, ""]
    assert client.post("/translate", data={"q": [HOUSE, DOG], **EN_FR}).json()["translatedText"] == [house, dog]
    assert translate(client, f" {HOUSE}\r\n\n{DOG} ")["translatedText"] == f" {house}\r\n\n{dog} "
    for source in ("en", "auto"):
        answer = translate(client, f"<p id=a>{HOUSE}</p>", source=source, format="html", alternatives=1)
        assert (answer["translatedText"], answer["alternatives"]) == (f"<p id=a>{house}</p>", [])


def test_alternatives_differ_and_go_sentence_by_sentence(client, expected):
    house, dog = translate(client, [HOUSE, DOG], alternatives=limits.ALTERNATIVES)["alternatives"]
    assert len({expected(HOUSE), *house}) == 1 + len(house) > 1
    both = translate(client, f"{HOUSE} {DOG}", alternatives=limits.ALTERNATIVES)["alternatives"]
    assert both
    assert {*both} <= {f"{one} {other}" for one in [expected(HOUSE), *house] for other in [expected(DOG), *dog]}


def test_concurrent_and_long_requests_get_what_the_command_gives(client, translator):
    sources = [source.replace(".", f" {n} %s.") for n, (source, _) in enumerate(sentence_pairs()[:40])]
    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(lambda text: translate(client, text)["translatedText"], sources))
    bulk = [result.text for result in translator.between("en", "fr").translate(sources)]
    assert answers == translate(client, sources)["translatedText"] == bulk


def test_requests_that_go_together_get_what_they_would_alone(translator):
    translating = Translating(Pairs([translator]), {})
    orders = [([HOUSE, DOG], "en", "fr"), (DOG, "en", "zh"), (STATION, "auto", "fr"), ("", "fr", "zh")]
    requests = [Fields({"q": q, "source": source, "target": target}) for q, source, target in orders]
    assert translating.translate_together(requests) == list(map(translating.translate, requests))


def test_short_items_take_the_language_of_their_batch(client, expected):
    answer = translate(client, [HOUSE, "Print", STATION, ""], source="auto")
    assert [each["language"] for each in answer["detectedLanguage"]] == ["en", "en", "zh", "en"]
    assert answer["translatedText"] == [expected(HOUSE), expected("Print"), expected(STATION, "zh"), ""]


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("¿Dónde está la estación de tren?", "es"),
        ("駅はどこですか？", "ja"),
        ("Где находится вокзал?", "ru"),
        (STATION, "zh"),
    ],
)
def test_detection_names_languages_that_no_model_reads(client, text, language):
    (found,) = client.post("/detect", data={"q": text}).json()
    assert (found["language"], 50 < found["confidence"] <= 100) == (language, True)


def test_languages_has_every_pair_through_english_and_each_works(client, expected):
    listed = client.get("/languages").json()
    assert {each["code"]: (each["name"], sorted(each["targets"])) for each in listed} == {
        "en": ("English", ["fr", "zh", "zh-Hant"]),
        "fr": ("French", ["en", "zh", "zh-Hant"]),
        "zh": ("Chinese", ["en", "fr"]),
        "zh-Hant": ("Chinese (Traditional)", ["en", "fr"]),
    }
    for source, target in ((each["code"], target) for each in listed for target in each["targets"]):
        text = {"en": HOUSE, "fr": "La maison est vieille."}.get(source, STATION)
        assert translate(client, text, source=source, target=target)["translatedText"] == expected(text, source, target)


def test_chinese_gets_the_script_that_is_asked_for(client, expected):
    assert translate(client, DOG, target="zh_TW")["translatedText"] == expected(DOG, "en", "zh-TW")
    assert translate(client, "车站", source="auto", target="zt")["translatedText"] == "車站"
    assert translate(client, "車站", source="zh-TW", target="zh-Hans")["translatedText"] == chinese.simplified("車站")


def test_tags_have_usual_codes():
    tags = "pob pt_BR por cmn_Hans cmn_Hant zh-CN eng_Latn srp_Latn srp_Cyrl French fr-CA AUTO"
    assert " ".join(map(usual_code, tags.split())) == "pt-BR pt-BR pt zh zh-Hant zh en sr-Latn sr fr fr auto"


def test_a_tagged_model_is_told_the_variety(monkeypatch):
    folder = shutil.copytree(BUNDLED / "tatoeba-en-fr", Path("tagged"))
    tags = {"target_lang": None, "directions": [], "prefixes": {"*-pob": ">>pob<<", "*-por": ">>por<<"}}
    write(folder / "config.json", json.dumps(json.loads((folder / "config.json").read_text("utf-8")) | tags))
    told, original = [], Translator.translate
    monkeypatch.setattr(
        Translator, "translate", lambda own, lines: told.append(own.leg().reader._prefix) or original(own, lines)
    )
    client = client_of([Translator(folder)])
    assert client.get("/languages").json()[0] == {"code": "en", "name": "English", "targets": ["pt-BR", "pt"]}
    for target in ("pt-BR", "pt"):
        translate(client, DOG, target=target)
    assert told == [">>pob<< ", ">>por<< "]


def test_named_models_each_serve_their_directions(expected):
    client = client_of([Translator(name, threads=1) for name in BUNDLED_TRANSLATORS])
    for kind in ("text", "html"):
        answer = translate(client, STATION, source="auto", target="en", format=kind)
        assert answer["translatedText"] == expected(STATION, "zh", "en")
    assert "Chinese to French is not supported" in translate(client, STATION, source="zh")["error"]


def test_models_load_on_first_use():
    translator = Translator(threads=1)
    client = client_of([translator])
    assert client.get("/health").json() == {"status": "ok"}
    assert (client.get("/languages").status_code, translator._fleet._models) == (200, {})
    translate(client, DOG)
    assert list(translator._fleet._models) == ["general-en-fr"]


def test_results_carry_the_commands_warnings(client, translator):
    (result,) = translator.between("en", "fr").translate("Кошка спит на столе.")
    assert result.warnings
    assert translate(client, result.source)["warnings"] == result.warnings
    assert translate(client, ["", result.source])["warnings"] == [[], result.warnings]
    assert translate(client, f"<p>{result.source}", format="html")["warnings"] == result.warnings
    assert result.warnings[0] in translate_file(client, "a.txt", result.source).json()["warnings"][0]


def test_sentences_come_with_their_sources(client, expected):
    fields = {"q": f"{HOUSE} {DOG}\nКошка спит на столе.", "source": "auto", "target": "fr"}
    house, dog, stray = client.post("/translate_sentences", json=fields).json()["sentences"]
    assert [(own["before"], own["source"], own["text"]) for own in (house, dog, stray)] == [
        ("", HOUSE, expected(HOUSE)),
        (" ", DOG, expected(DOG)),
        ("\n", stray["text"], "Кошка спит на столе."),
    ]
    assert stray["warnings"] == ["Russian to French is not supported"]


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        ({}, 400, "q must"),
        ({"q": [1]}, 400, "q must"),
        ({"q": "\ud800"}, 400, "surrogate"),
        ({"q": "a", "target": None}, 400, "no target"),
        ({"q": "a", "target": "de"}, 400, "has en to fr"),
        ({"q": "", "target": "de"}, 400, "has en to fr"),
        ({"q": "a", "target": "auto"}, 400, "not supported"),
        ({"q": "a", "source": "de"}, 400, "German to French"),
        ({"q": "a", "source": "auto", "target": "ja", "format": "html"}, 400, "not supported"),
        ({"q": "Ich habe meinen Schlüssel verloren.", "source": "auto"}, 400, "German to French"),
        ({"q": "<p>Ich habe meinen Schlüssel verloren.", "source": "auto", "format": "html"}, 400, "German"),
        ({"q": "a", "target": "../\ud800"}, 400, "target"),
        ({"q": "a", "target": "../models/\n"}, 400, "not supported"),
        ({"q": "a", "format": ["pdf"]}, 400, "format"),
        ({"q": "a", "alternatives": 99}, 400, "alternatives"),
        ({"q": ["a"] * (limits.REQUEST_TEXTS + 1)}, 413, "texts"),
        ({"q": "a" * limits.REQUEST_BYTES}, 413, "larger"),
        (b"q=a&" * 9000, 413, "texts"),
        (b"q=caf%E9&source=fr&target=en", 400, "UTF-8"),
        (b"q=caf\xe9&source=fr&target=en", 400, "UTF-8"),
        (b'{"q": "caf\xe9"}', 400, "UTF-8"),
        (b"{", 400, "JSON"),
        (b'{"q":' + b"[" * 100_000, 400, "nested"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_gets_one_line(client, body, status, cause):
    content = body if isinstance(body, bytes) else json.dumps(EN_FR | body).encode()
    answer = client.post("/translate", content=content, headers=FORM)
    (line,) = answer.json()["error"].splitlines()
    assert (answer.status_code, cause in line) == (status, True)


@pytest.mark.parametrize(
    ("kind", "body", "cause"),
    [
        ("application/json", b"[]", "object"),
        ("multipart/form-data", b"x", "multipart"),
        ("multipart/form-data; boundary=b", b"x", "multipart"),
        ("multipart/form-data; boundary=b", b"--b\r\nA: b\r\n\r\nx\r\n--b--", "multipart"),
        ("multipart/form-data; boundary=b", b'--b\r\nContent-Disposition: a; name="q"\r\n\r\n\xe9\r\n--b--', "UTF-8"),
    ],
)
def test_a_broken_body_is_named(client, kind, body, cause):
    answer = client.post("/translate", content=body, headers={"Content-Type": kind})
    assert (answer.status_code, cause in answer.json()["error"]) == (400, True)


def test_a_file_comes_back_once_and_never_touches_the_disk(client, translator, monkeypatch):
    for name in ("mkstemp", "TemporaryFile", "NamedTemporaryFile"):
        monkeypatch.setattr(tempfile, name, None)
    content = f"<p>{HOUSE}</p><!--{' ' * 2 * limits.REQUEST_BYTES}-->".encode()
    address = translate_file(client, "../x/报告 <1>.html", content, source="auto").json()["translatedFileUrl"]
    assert client.head(address).status_code == 200
    fetched = client.get(address)
    assert fetched.content == translator.between("en", "fr").translate_file(content, "a.html").content
    assert fetched.headers["content-type"] == "application/octet-stream"
    assert fetched.headers["content-disposition"].endswith(f"''{quote('报告 <1>.fr.html')}")
    assert (client.get(address).status_code, list(Path().iterdir())) == (404, [])


def test_a_file_that_nobody_fetches_is_forgotten(client, monkeypatch):
    monkeypatch.setattr(downloads, "KEPT_SECONDS", 0)
    assert client.get(translate_file(client, "a.txt", DOG).json()["translatedFileUrl"]).status_code == 404


def test_files_of_every_kind_of_trouble(client, expected, monkeypatch):
    table = translate_file(client, "a.csv", f"n,text\n1,{HOUSE}\n".encode("utf-16"), column="text", encoding="utf-16")
    assert expected(HOUSE) in client.get(table.json()["translatedFileUrl"]).text.replace("\0", "")
    assert "cannot be translated" in translate_file(client, "a.png", b"\x89PNG").json()["error"]
    assert "not supported" in translate_file(client, "a.txt", DOG, source="auto", target="de").json()["error"]
    assert "no file" in client.post("/translate_file", data={"file": "setup.cfg", **EN_FR}).json()["error"]
    monkeypatch.setattr(limits, "UPLOAD_BYTES", 1000)
    assert translate_file(client, "a.txt", "a" * 1000).status_code == 413


@pytest.mark.parametrize("source", ["en", "auto"])
def test_a_files_own_language_fetches_nothing(client, source):
    header = 'msgid ""\nmsgstr "Language: de\\nX-Source-Language: ja\\n"\n\n'
    xliff = '<xliff version="1.2"><file source-language="ja" target-language="de"><body><trans-unit id="1"><source>'
    files = {
        "a.po": f'{header}msgid "{DOG}"\nmsgstr ""\n',
        "a.xlf": f"{xliff}{DOG}</source></trans-unit></body></file></xliff>",
    }
    for file in files.items():
        assert "translations into de, not fr" in translate_file(client, *file, source=source).json()["error"]


def test_the_settings_have_libretranslates_fields_and_every_format(client):
    settings = client.get("/frontend/settings").json()
    assert {"charLimit", "frontendTimeout", "apiKeys", "suggestions", "filesTranslation"} < settings.keys()
    assert {*settings["supportedFilesFormat"]} == {own for each in FORMATS.values() for own in each.suffixes.split()}
    assert (settings["keyRequired"], settings["language"]["target"]) == (False, {"code": "fr", "name": "French"})
    assert client.post("/suggest", data={"q": "a", "s": "b"}).status_code == 403


def test_poems_are_written_revised_and_checked(client):
    (poem,) = client.post("/poem", json={"acrostic": "明月", "seed": 1, "model": "x", "beam": 999}).json()["poems"]
    assert ([line["text"][0] for line in poem["lines"][::2]], poem["faults"]) == (["明", "月"], [])
    (revised,) = client.post("/poem", data={"revise": STORK_TOWER, "line": 4}).json()["poems"]
    assert (revised["text"][:18], revised["rhyme"]) == (STORK_TOWER[:18], "尤")
    checked = client.post("/check_poem", data={"poem": f"如梦令\n{LIKE_A_DREAM[:14]}\n\n{LIKE_A_DREAM[14:]}"}).json()
    assert (checked["tune"], checked["faults"]) == ("如梦令", [])
    assert [line["rhymes"] for line in checked["lines"][:4]] == [True, True, False, True]
    loose = client.post("/check_poem", data={"poem": "今天风很大，我们去上学"}).json()
    assert "对仗" in loose["remarks"][-1]
    assert [len(own["characters"]) for own in loose["faults"][0]["suggestions"]] == [5, 5, 5]
    for text in ("hello world", "。", " "):
        assert "must be Chinese" in client.post("/check_poem", data={"poem": text}).json()["error"]
    assert client.post("/poem", json={"count": limits.REQUEST_POEMS + 1}).status_code == 400


def test_loopback_answers_only_to_local_names(translator):
    def status(host, **access):
        return client_of([translator], access=Access(**access)).get("/health", headers={"Host": host}).status_code

    assert {status(host) for host in ("LOCALHOST:1", "127.0.0.1", "[::1]:5000", "app.localhost")} == {200}
    assert {status(host) for host in ("a.example", "localhost.example", "127.0.0.1.example:5000", "")} == {403}
    assert status("a.example", origins=["https://a.example"]) == status("a.example", is_loopback=False) == 200
    assert status("a.example", origins=["*"]) == 403


def test_other_sites_pages_need_leave(translator):
    def detect(origin, *allowed):
        client = client_of([translator], access=Access(origins=list(map(origin_named, allowed))))
        answer = client.post("/detect", data={"q": DOG}, headers={"Origin": origin})
        asked = client.options("/detect", headers={"Origin": origin, "Access-Control-Request-Method": "POST"})
        return answer.status_code, answer.headers.get("access-control-allow-origin"), asked.is_success

    assert detect("http://localhost:5000") == (200, None, False)
    for origin in ("https://a.example", "http://localhost:8000", "null"):
        assert detect(origin) == detect(origin, "https://b.example") == (403, None, False)
    assert detect("https://a.example", "https://A.example:443/") == (200, "https://a.example", True)
    assert detect("https://a.example", "*") == (200, "*", True)


def test_the_key_guards_every_route_that_works(translator):
    client = client_of([translator], access=Access("sésame"))
    for path in WORKING:
        answers = [client.post(path, json={"api_key": key}) for key in (None, "wrong", ["sésame"])]
        assert [(own.status_code, "API key" in own.json()["error"]) for own in answers] == [(403, True)] * 3
    assert client.post("/detect", data={"q": DOG, "api_key": "sésame"}).is_success
    assert client.post("/detect", data={"q": DOG}, headers={b"Authorization": "Bearer sésame".encode()}).is_success
    assert client.get("/frontend/settings").json()["keyRequired"]


def test_the_page_is_confined_and_no_request_names_a_path(client):
    assert "default-src 'none'; script-src 'self';" in client.get("/").headers["content-security-policy"]
    for path in ("/page/..%2Fapp.py", "/page/", "/download_file/..%2F..%2Fsetup.cfg"):
        assert client.get(path).status_code == 404


def test_a_failure_is_logged_without_the_users_text(translator, monkeypatch, caplog):
    monkeypatch.setattr(Translating, "detect", lambda _, fields: {}[fields.given["q"]])
    with caplog.at_level(logging.DEBUG, "nmtkit"):
        answer = client_of([translator]).post("/detect", data={"q": "private"})
    assert (answer.status_code, "KeyError" in caplog.text, "private" in caplog.text + answer.text) == (500, True, False)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [(["--api-key", ""], "empty"), (["--allow-origin", "a.example"], "scheme"), (["-m", "best"], "needs -s and -t")],
)
def test_unsafe_flags_are_refused(cli, flags, cause):
    assert cause in cli("serve", *flags, code=2).err
