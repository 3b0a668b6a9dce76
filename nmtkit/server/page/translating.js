// Translating as one types, with each sentence's source, doubts and alternatives.

import { call, Latest } from "./api.js";
import { afterTyping, byId, copy, element } from "./dom.js";
import { direction, noteDetected, swap } from "./languages.js";
import { explain, say } from "./words.js";

const ALTERNATIVES = 3;
const STEPS = { ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1 };

const input = byId("input"), output = byId("output"), tooltip = byId("tooltip"), panel = byId("alternatives");
const translating = new Latest(output, (refusal) => show([], refusal.explanation));
const lookingUp = new Latest(panel, () => (panel.hidden = true));

export function startTranslating({ frontendTimeout }) {
  afterTyping(input, frontendTimeout, translate);
  for (const name of ["direction", "locale"]) addEventListener(name, translate);
  byId("copy").onclick = () => copy(output.textContent, byId("copy").lastElementChild);
  byId("swap").onclick = () => {
    input.value = output.textContent || input.value;
    swap();
  };
  byId("clear").onclick = () => {
    input.value = "";
    input.focus();
    translate();
  };
  addEventListener("keydown", ({ key }) => key === "Escape" && (tooltip.hidden = true));
  translate();
}

function translate() {
  byId("clear").hidden = !input.value;
  translating.run(async (signal) => {
    const request = { q: input.value, ...direction() };
    const answer = input.value.trim() ? await call("translate_sentences", request, signal) : { sentences: [] };
    if (noteDetected(answer.detectedLanguage?.language ?? null)) return translate();
    show(answer.sentences);
  });
}

function show(sentences, error = "") {
  const spans = sentences.map(spanOf), doubts = sentences.filter(({ warnings }) => warnings.length).length;
  output.replaceChildren();
  spans.forEach((span, index) => output.append(sentences[index].before, span));
  output.lang = direction().target;
  byId("translate-error").textContent = error;
  byId("doubts").textContent = doubts ? say("doubts", doubts) : "";
  byId("copy").hidden = !spans.length;
  tooltip.hidden = panel.hidden = true;
  lookingUp.stop();
  if (spans.length) spans[0].tabIndex = 0;
  if (spans.length === 1) offerAlternatives(sentences[0], spans[0]);
}

// The whole translation is one stop for Tab, and the arrows move within it.
function spanOf(sentence) {
  const span = element("span", { className: "sentence", role: "button", tabIndex: -1, ariaExpanded: "false" }, sentence.text);
  span.classList.toggle("doubtful", sentence.warnings.length > 0);
  span.onmouseenter = span.onfocus = () => showSource(sentence, span);
  span.onmouseleave = span.onblur = () => (tooltip.hidden = true);
  span.onclick = () => getSelection().isCollapsed && offerAlternatives(sentence, span);
  span.onkeydown = async (event) => {
    if (event.key in STEPS) {
      event.preventDefault();
      (STEPS[event.key] > 0 ? span.nextElementSibling : span.previousElementSibling)?.focus();
    } else if (event.key === "Enter" || event.key === " ") {
      event.preventDefault();
      await offerAlternatives(sentence, span);
      if (document.activeElement === span) panel.querySelector("button")?.focus();
    }
  };
  return span;
}

const sourceOf = ({ source, language }) => element("p", { lang: language, dir: "auto" }, source);
const warningsOf = ({ warnings }) => warnings.map((text) => element("p", { className: "warning" }, explain(text)));

function showSource(sentence, span) {
  for (const other of output.querySelectorAll("[aria-describedby], [tabindex='0']")) {
    other.removeAttribute("aria-describedby");
    other.tabIndex = -1;
  }
  span.tabIndex = 0;
  span.setAttribute("aria-describedby", tooltip.id);
  tooltip.replaceChildren(sourceOf(sentence), ...warningsOf(sentence));
  tooltip.hidden = false;
  const box = span.getBoundingClientRect(), room = document.documentElement.clientWidth - tooltip.offsetWidth - 12;
  tooltip.style.left = `${Math.min(box.left, room)}px`;
  tooltip.style.top = `${scrollY + box.bottom + 8}px`;
}

function offerAlternatives(sentence, span) {
  for (const other of output.children) other.ariaExpanded = String(other === span);
  return lookingUp.run(async (signal) => {
    const request = { q: sentence.source, source: sentence.language, target: direction().target, alternatives: ALTERNATIVES };
    const { alternatives } = await call("translate", request, signal);
    const showChoices = () => {
      const others = [...new Set([sentence.text, ...alternatives])].filter((text) => text !== span.textContent);
      const choices = others.map((text) => element("button", { className: "choice", lang: output.lang, onclick: () => choose(text) }, text));
      const none = element("p", { className: "hint" }, say("noAlternatives"));
      panel.replaceChildren(element("h2", {}, say("alternatives")), ...warningsOf(sentence), ...(others.length ? choices : [none]));
    };
    const choose = (text) => {
      span.textContent = text;
      showChoices();
      span.focus();
    };
    showChoices();
    panel.hidden = false;
  });
}
