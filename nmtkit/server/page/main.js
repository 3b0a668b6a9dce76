// The frame: which view is shown, and in which language.

import { call, untilUnlocked, watchServer } from "./api.js";
import { byId } from "./dom.js";
import { startFiles } from "./files.js";
import { startLanguages } from "./languages.js";
import { startChecking, startWriting } from "./poems.js";
import { startTranslating } from "./translating.js";
import { isChinese, say, switchLocale } from "./words.js";

const WORDED = { text: "textContent", label: "ariaLabel", placeholder: "placeholder", group: "label" };

function showWords() {
  document.documentElement.lang = isChinese() ? "zh-Hans" : "en";
  for (const [marker, property] of Object.entries(WORDED))
    for (const each of document.querySelectorAll(`[data-${marker}]`)) each[property] = say(each.dataset[marker]);
  byId("swap").title = say("swap");
  Object.assign(byId("locale"), isChinese() ? { textContent: "English", lang: "en" } : { textContent: "中文", lang: "zh-Hans" });
}

function showView() {
  const links = [...document.querySelectorAll("nav a")];
  const current = links.find((link) => link.hash === location.hash) ?? links[0];
  for (const link of links) {
    link.ariaCurrent = link === current ? "page" : null;
    byId(`${link.hash.slice(1)}-view`).hidden = link !== current;
  }
}

showWords();
showView();
addEventListener("locale", showWords);
addEventListener("hashchange", showView);
byId("locale").onclick = switchLocale;
byId("write-form").onsubmit = (event) => event.preventDefault();
watchServer();

const [settings, languages, tunes] = await Promise.all(["frontend/settings", "languages", "tunes"].map((path) => call(path)));
startLanguages(languages);
startTranslating(settings);
startFiles(settings);
startWriting(tunes);
startChecking(settings);
if (settings.keyRequired && !sessionStorage.getItem("key")) untilUnlocked();
