// The two menus of languages. A change to either is announced as a "direction" event.

import { byId } from "./dom.js";
import { isChinese, languageName, say } from "./words.js";

const source = byId("source"), target = byId("target");
let targetsOf, detected = null, targetIsChosen = false;

export const direction = () => ({ source: source.value, target: target.value });

export function startLanguages(languages) {
  targetsOf = new Map(languages.map(({ code, targets }) => [code, targets]));
  show("auto", localStorage.getItem("target") ?? (isChinese() ? "en" : "zh"));
  source.onchange = () => turn(source.value, target.value);
  target.onchange = () => {
    targetIsChosen = true;
    localStorage.setItem("target", target.value);
    turn(source.value, target.value);
  };
  addEventListener("locale", () => show(source.value, target.value));
}

/** Whether the target had to give way, as the text is in that language already. Null is for no text. */
export function noteDetected(language) {
  detected = language;
  targetIsChosen &&= language !== null;
  const others = targetsOf.get(language) ?? [];
  const givesWay = language === target.value && !targetIsChosen && others.length > 0;
  const usual = [localStorage.getItem("target"), "en", "zh", ...others].find((code) => others.includes(code));
  show(source.value, givesWay ? usual : target.value);
  return givesWay;
}

export function swap() {
  turn(target.value, knownSource());
}

const knownSource = () => (source.value === "auto" ? detected : source.value);

function turn(from, to) {
  show(from, to);
  dispatchEvent(new Event("direction"));
}

function show(from, to) {
  const sources = [...targetsOf.keys()].filter((code) => targetsOf.get(code).length);
  fill(source, ["auto", ...sources], from);
  fill(target, targetsOf.get(from) ?? [...new Set([...targetsOf.values()].flat())], to);
  source.options[0].text = detected && from === "auto" ? say("detected", languageName(detected)) : say("detect");
  byId("swap").disabled = !targetsOf.get(target.value)?.includes(knownSource());
}

// The options are kept where they can be, or a menu that is open would close.
function fill(menu, codes, chosen) {
  if (codes.join() !== [...menu.options].map(({ value }) => value).join())
    menu.replaceChildren(...codes.map((code) => new Option("", code)));
  for (const option of menu.options) option.text = languageName(option.value);
  menu.value = codes.includes(chosen) ? chosen : codes[0];
}
