// The views in which poems are written, and checked.

import { call, Latest } from "./api.js";
import { afterTyping, byId } from "./dom.js";
import { Verse } from "./verse.js";
import { say } from "./words.js";

const EXAMPLE = "白日依山尽，黄河入海流。\n欲穷千里目，更上深山峰。";

export function startWriting(tunes) {
  const form = byId("write-form"), shape = byId("shape"), shelf = byId("poems");
  let verses = [];
  const tell = (status, error = "") => {
    byId("write-status").textContent = status;
    byId("write-error").textContent = error;
  };
  const writing = new Latest(shelf, ({ explanation }) => tell("", explanation));
  byId("tunes").append(...tunes.map((name) => new Option(name)));
  addEventListener("locale", () => verses.forEach((verse) => verse.show()));
  form.addEventListener("submit", () =>
    writing.run(async (signal) => {
      const request = { about: form.elements.about.value.trim(), acrostic: form.elements.acrostic.value.trim() };
      const kind = tunes.includes(shape.value) ? "tune" : "form";
      tell(say("writing"));
      const { poems } = await call("poem", { ...request, [kind]: shape.value, count: 3 }, signal);
      verses = poems.map((poem) => new Verse(poem, request));
      shelf.replaceChildren(...verses.map(({ element }) => element));
      tell("");
    }),
  );
}

export function startChecking({ frontendTimeout }) {
  const pasted = byId("pasted"), verdict = byId("verdict");
  const show = (verse, error = "") => {
    verdict.replaceChildren(...(verse ? [verse.element] : []));
    byId("check-error").textContent = error;
  };
  const checking = new Latest(verdict, ({ explanation }) => show(null, explanation));
  const check = () =>
    checking.run(async (signal) => {
      if (!pasted.value.trim()) return show(null);
      const poem = await call("check_poem", { poem: pasted.value }, signal);
      // Any title and author above the verse stay as they were typed.
      const heading = pasted.value.slice(0, Math.max(0, pasted.value.lastIndexOf(poem.text.split("\n")[0])));
      show(new Verse(poem, {}, ({ text }) => (pasted.value = heading + text)));
    });
  afterTyping(pasted, frontendTimeout, check);
  addEventListener("locale", check);
  byId("example").onclick = () => {
    pasted.value = EXAMPLE;
    check();
  };
  check();
}
