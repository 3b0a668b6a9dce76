// Building the page. Strings only ever become text nodes, and the server's policy forbids any other way.

import { say } from "./words.js";

export const byId = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter(Boolean));
  return made;
}

export function icon(outline) {
  const [svg, path] = ["svg", "path"].map((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag));
  svg.setAttribute("viewBox", "0 0 24 24");
  svg.ariaHidden = "true";
  path.setAttribute("d", outline);
  svg.append(path);
  return svg;
}

/** Calls `act` once typing pauses. A word that an input method is still composing is not yet typed. */
export function afterTyping(field, pause, act) {
  let timer;
  const wait = (event) => {
    clearTimeout(timer);
    if (!event.isComposing) timer = setTimeout(act, field.value ? pause : 0);
  };
  field.addEventListener("input", wait);
  field.addEventListener("compositionend", wait);
}

/** Says in `label`, for a moment, how it went. */
export async function copy(text, label) {
  const copied = await navigator.clipboard?.writeText(text).then(() => true, () => false);
  label.textContent = say(copied || copyBySelecting(text) ? "copied" : "notCopied");
  setTimeout(() => (label.textContent = say("copy")), 1500);
}

// Over plain HTTP, as on a home network, browsers withhold the clipboard's own interface.
function copyBySelecting(text) {
  const [focused, field] = [document.activeElement, element("textarea", { value: text, readOnly: true })];
  focused.after(field);
  field.select();
  const copied = document.execCommand("copy");
  field.remove();
  focused.focus();
  return copied;
}
