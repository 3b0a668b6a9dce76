// Calling the server. A call outlasts the server's absence, and the wait for a key.

import { byId } from "./dom.js";
import { explain, say } from "./words.js";

const AWAY_STATUSES = [502, 503, 504];
const RETRY_MS = 1500, HEARTBEAT_MS = 5000, PATIENCE_MS = 8000;

/** What the server would not do, and why. */
export class Refusal extends Error {
  get explanation() {
    return explain(this.message);
  }
}

let comeback = null, unlocking = null;

const isUp = () => fetch("health", { signal: AbortSignal.timeout(PATIENCE_MS) }).then(({ ok }) => ok, () => false);

function untilBack() {
  return (comeback ??= (async () => {
    byId("away").hidden = false;
    while (!(await isUp())) await new Promise((wake) => setTimeout(wake, RETRY_MS));
    byId("away").hidden = true;
    comeback = null;
  })());
}

export async function watchServer() {
  if (!document.hidden && !(await isUp())) await untilBack();
  setTimeout(watchServer, HEARTBEAT_MS);
}

export function untilUnlocked() {
  return (unlocking ??= new Promise((resume) => {
    byId("key-form").hidden = false;
    byId("key-error").textContent = sessionStorage.getItem("key") ? say("wrongKey") : "";
    byId("key").select();
    byId("key-form").onsubmit = (event) => {
      event.preventDefault();
      sessionStorage.setItem("key", byId("key").value);
      byId("key-form").hidden = true;
      unlocking = null;
      resume();
    };
  }));
}

/** Gets `path`, or posts `fields` to it. */
export async function send(path, fields, signal) {
  for (;;) {
    const request = fields ? { method: "POST", body: bodyOf(fields), signal } : { signal };
    const response = await fetch(path, request).catch(() => null);
    if (response?.ok) return response;
    signal?.throwIfAborted();
    if (!response || AWAY_STATUSES.includes(response.status)) {
      if (await isUp()) throw new Refusal("the connection was broken");
      await untilBack();
      continue;
    }
    const { error = response.statusText } = await response.json().catch(() => ({}));
    if (response.status !== 403 || !error.includes("API key")) throw new Refusal(error);
    await untilUnlocked();
  }
}

export const call = async (...request) => (await send(...request)).json();

function bodyOf(fields) {
  const all = { ...fields, api_key: sessionStorage.getItem("key") ?? "" };
  if (!fields.file) return JSON.stringify(all);
  const form = new FormData();
  for (const [name, value] of Object.entries(all)) form.append(name, value);
  return form;
}

/** A task of which only the latest run counts. Starting one drops the last, which the server then stops. */
export class Latest {
  #controller;

  constructor(busyElement, showRefusal) {
    Object.assign(this, { busyElement, showRefusal });
  }

  stop() {
    this.#controller?.abort();
    this.busyElement.ariaBusy = "false";
  }

  async run(task) {
    this.stop();
    const { signal } = (this.#controller = new AbortController());
    this.busyElement.ariaBusy = "true";
    try {
      await task(signal);
    } catch (error) {
      if (!signal.aborted) this.showRefusal(error instanceof Refusal ? error : new Refusal("the connection was broken"));
    }
    if (!signal.aborted) this.busyElement.ariaBusy = "false";
  }
}
