// Fetches the page at the present address, and shows it in place.

import { morph } from "./morph";

const timeout = 15_000;

/** Fires "updated" after each newer rendering, and "failed" when there is none to be had. */
export const page = new EventTarget();

let busy = false;
let again = false;

/** The part of the page that the server renders. Its data attributes say how to keep it live. */
export function app(): HTMLElement {
  return document.getElementById("app") ?? document.body;
}

/** Brings the page up to date. Calls during a fetch become one more fetch, so a slow link never queues. */
export async function refresh(): Promise<void> {
  again = true;
  if (busy) return;
  busy = true;
  while (again) {
    again = false;
    try {
      await load();
    } catch {
      page.dispatchEvent(new Event("failed"));
    }
  }
  busy = false;
}

async function load(): Promise<void> {
  const query = location.search;
  const response = await fetch(location.href, { signal: AbortSignal.timeout(timeout) });
  const next = new DOMParser().parseFromString(await response.text(), "text/html");
  const nextApp = next.getElementById("app");
  if (!nextApp) throw new Error("not a page of Foghorn's, such as a proxy's error");
  if (query !== location.search) return; // the reader has moved on
  if (nextApp.dataset.assets !== app().dataset.assets) {
    location.reload(); // Foghorn has been upgraded
    return;
  }
  document.title = next.title;
  document.documentElement.dataset.theme = next.documentElement.dataset.theme;
  morph(app(), nextApp);
  page.dispatchEvent(new Event("updated"));
}

/** Shows this page with other parameters. Typing replaces the last step of the history. */
export function go(url: URL, step: "push" | "replace"): void {
  if (step === "push") history.pushState(null, "", url);
  else history.replaceState(null, "", url);
  void refresh();
}
