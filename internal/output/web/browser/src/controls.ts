// Links and forms that change the address without loading a new page, and the copy buttons.

import { go, refresh } from "./page";

const typingPause = 150;

export function startControls(): void {
  document.addEventListener("click", (event) => {
    if (!(event.target instanceof Element)) return;
    const button = event.target.closest("button.copy");
    if (button) void copy(button);
    const link = event.target.closest<HTMLAnchorElement>("a[data-soft]");
    if (link && !(event.ctrlKey || event.metaKey || event.shiftKey || event.altKey)) {
      event.preventDefault();
      go(new URL(link.href), "push");
      fillFields();
    }
  });
  window.addEventListener("popstate", () => {
    fillFields();
    void refresh();
  });

  let typing: number | undefined;
  for (const type of ["input", "submit"]) {
    document.addEventListener(type, (event) => {
      const form = event.target instanceof Element && event.target.closest("form[data-live]");
      if (!form) return;
      event.preventDefault();
      clearTimeout(typing);
      typing = setTimeout(() => apply(form), typingPause);
    });
  }
}

function fields(within: ParentNode): NodeListOf<HTMLInputElement> {
  return within.querySelectorAll("form[data-live] input:not([type=hidden])");
}

function apply(form: Element): void {
  const url = new URL(location.href);
  for (const { name, value } of fields(form)) {
    if (value === "") url.searchParams.delete(name);
    else url.searchParams.set(name, value);
    if (name === "q") url.searchParams.delete("page");
  }
  go(url, "replace");
}

/** Updates never touch what has been typed, so a change of address must. */
function fillFields(): void {
  const query = new URLSearchParams(location.search);
  for (const field of fields(document)) field.value = query.get(field.name) ?? "";
}

async function copy(button: Element): Promise<void> {
  const lines = button.previousElementSibling;
  if (!lines) return;
  try {
    await navigator.clipboard.writeText(lines.textContent ?? "");
    button.textContent = "Copied";
  } catch {
    // Browsers keep the clipboard from a page that is served over plain HTTP.
    getSelection()?.selectAllChildren(lines);
    button.textContent = "Selected";
  }
  setTimeout(() => button.replaceChildren("Copy"), 2000);
}
