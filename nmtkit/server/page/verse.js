// One poem, set with its tones, rhymes and faults. Any of its lines can be written anew.

import { call, Latest } from "./api.js";
import { copy, element, icon } from "./dom.js";
import { explain, say } from "./words.js";

const ARROW_ROUND = "M19 12a7 7 0 1 1-2.3-5.2L19 9m0-5v5h-5";

export class Verse {
  element = element("article", { className: "card poem" });
  #versions;
  #error = element("p", { className: "error", role: "alert" });
  #rewriting = new Latest(this.element, ({ explanation }) => (this.#error.textContent = explanation));

  /** `request` has what a new line must keep to. `onChange` is told of each new version. */
  constructor(poem, request = {}, onChange = () => {}) {
    this.#versions = [poem];
    Object.assign(this, { request, onChange });
    this.show();
  }

  get poem() {
    return this.#versions.at(-1);
  }

  show() {
    const { title, text, form, tune, rhyme, lines } = this.poem;
    const kind = [tune ?? say(form ?? "noForm"), rhyme && say("rhyme", rhyme)].filter(Boolean).join(" · ");
    const copier = element("button", { className: "quiet", onclick: () => copy(`${title}\n${text}`.trim(), copier) }, say("copy"));
    const undo = this.#versions.length > 1 && element("button", { className: "quiet", onclick: () => this.#undo() }, say("undo"));
    const parts = [
      title && element("h2", { lang: "zh" }, title),
      element("p", { className: "hint" }, kind),
      element("ol", {}, ...lines.map((line, index) => this.#line(line, index + 1))),
      element("ul", { className: "findings" }, ...this.#findings()),
      this.#error,
      element("div", { className: "actions" }, undo, copier),
    ];
    this.#error.textContent = "";
    this.element.replaceChildren(...parts.filter(Boolean));
  }

  #line({ text, tones, mark, rhymes }, number) {
    const characters = [...text].map((character, index) => {
      const faults = this.poem.faults.filter(({ line, places }) => line === number && (!places.length || places.includes(index + 1)));
      const cell = element("span", { className: "character", title: faults.map(reasonFor).join("\n") }, character);
      cell.dataset.tone = tones[index];
      cell.classList.toggle("rhyme", rhymes && index === tones.length - 1);
      cell.classList.toggle("fault", faults.length > 0);
      return cell;
    });
    const label = say("rewrite", number), onclick = () => this.#rewrite(number);
    return element(
      "li",
      { className: "line" },
      element("span", { className: "characters", lang: "zh" }, ...characters, element("span", { className: "mark" }, mark)),
      element("button", { className: "quiet", ariaLabel: label, title: label, onclick }, icon(ARROW_ROUND)),
    );
  }

  #findings() {
    const { faults, remarks } = this.poem;
    const items = faults.map((fault) => {
      const place = [fault.line && say("line", fault.line), fault.name].filter(Boolean).join(" · ");
      return element("li", {}, place && element("b", {}, place), reasonFor(fault), ...this.#mends(fault));
    });
    if (!faults.length) items.push(element("li", { className: "sound" }, say("keepsRules")));
    return [...items, ...remarks.map((remark) => element("li", { className: "hint" }, explain(remark)))];
  }

  #mends({ line, suggestions }) {
    return suggestions.map(({ place, characters }) => {
      const faulty = [...this.poem.lines[line - 1].text][place - 1];
      return element("div", { className: "hint suggestion" }, say("tryInstead", faulty, characters.join(" ")));
    });
  }

  #rewrite(line) {
    const { title, text, tune } = this.poem;
    this.#rewriting.run(async (signal) => {
      const hadFocus = this.element.contains(document.activeElement);
      const { poems } = await call("poem", { ...this.request, revise: text, line, tune }, signal);
      this.#versions.push({ ...poems[0], title });
      this.#changed(hadFocus && `.line:nth-child(${line}) button`);
    });
  }

  #undo() {
    this.#rewriting.stop();
    this.#versions.pop();
    this.#changed(".actions button");
  }

  #changed(focused) {
    if (!this.element.isConnected) return;
    this.show();
    this.onChange(this.poem);
    if (focused && document.activeElement === document.body) this.element.querySelector(focused)?.focus();
  }
}

const reasonFor = ({ message }) => explain(message);
