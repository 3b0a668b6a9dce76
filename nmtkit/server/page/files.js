// A file is dropped or chosen, and comes back translated.

import { call, Latest, Refusal, send } from "./api.js";
import { byId, element } from "./dom.js";
import { direction } from "./languages.js";
import { explain, languageName, say } from "./words.js";

const MOST_WARNINGS = 5;

const status = byId("file-status");
const uploading = new Latest(byId("choose"), ({ explanation }) => show(element("p", { className: "error" }, explanation)));
let mostBytes, saved;

export function startFiles({ supportedFilesFormat, uploadLimit }) {
  const picker = byId("file"), view = byId("translate-view");
  mostBytes = uploadLimit;
  picker.accept = supportedFilesFormat.join();
  byId("choose").onclick = () => picker.click();
  picker.onchange = () => {
    take(picker.files[0]);
    picker.value = "";
  };
  // Anywhere on the page, since a browser would leave it to show a file that missed.
  for (const name of ["dragover", "dragleave", "drop"])
    addEventListener(name, (event) => {
      if (!event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      view.classList.toggle("dragging", name === "dragover");
      if (name === "drop") take(event.dataTransfer.files[0]);
    });
}

function take(file) {
  location.hash = "translate";
  if (!/\.[ct]sv$/i.test(file.name)) return translate(file, "");
  const column = element("input", { required: true, ariaLabel: say("whichColumn", file.name) });
  const onsubmit = (event) => {
    event.preventDefault();
    translate(file, column.value);
  };
  const submit = element("button", { className: "primary" }, say("translate"));
  show(element("p", {}, say("whichColumn", file.name)), element("form", { onsubmit }, column, submit));
  column.focus();
}

function translate(file, column) {
  const fields = { file, column, ...direction() }, language = languageName(fields.target);
  const onclick = () => {
    uploading.stop();
    status.hidden = true;
    byId("choose").focus();
  };
  show(element("p", {}, say("translatingFile", file.name, language), " ", element("button", { className: "quiet", onclick }, say("cancel"))));
  uploading.run(async (signal) => {
    if (file.size > mostBytes) throw new Refusal(`the request is larger than ${mostBytes.toLocaleString("en")} bytes`);
    const { translatedFileUrl, warnings = [] } = await call("translate_file", fields, signal);
    const token = translatedFileUrl.split("/").pop(), name = decodeURIComponent(token).replace(/^\w+\./, "");
    const content = await (await send(`download_file/${token}`, null, signal)).blob();
    URL.revokeObjectURL(saved);
    const link = element("a", { href: (saved = URL.createObjectURL(content)), download: name }, name);
    const doubts = warnings.slice(0, MOST_WARNINGS).map(explain);
    if (warnings.length > MOST_WARNINGS) doubts.push(say("more", warnings.length - MOST_WARNINGS));
    show(element("p", {}, say("fileDone", language), link), ...doubts.map((text) => element("p", { className: "warning" }, text)));
    link.click();
  });
}

function show(...children) {
  status.replaceChildren(...children);
  status.hidden = false;
}
