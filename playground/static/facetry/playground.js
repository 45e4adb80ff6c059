// Keeps the request up to date, by pressing "Preview" and the format buttons in the background.
"use strict";
{
  const PAUSE_MS = 300;
  const form = document.getElementById("page");
  const byId = (id) => document.getElementById(id);
  let timer;
  let latest = 0;
  let format = "";

  async function press(button) {
    const number = ++latest;
    const body = new URLSearchParams(new FormData(form, button));
    body.set("format", format);
    const url = button.getAttribute("formaction") ?? form.getAttribute("action");
    let page;
    try {
      const response = await fetch(url, { method: "POST", body });
      page = new DOMParser().parseFromString(await response.text(), "text/html");
    } catch {
      return; // The server is out of reach. The request stays dimmed until the next change.
    }
    if (number === latest && page.getElementById("request")) show(page);
  }

  function show(page) {
    const focused = document.activeElement.id;
    for (const region of form.querySelectorAll("[data-follows]")) {
      // Replaced only when its fields differ, so that typing in it is not disturbed.
      const fresh = page.getElementById(region.id);
      if (fresh && shape(fresh) !== shape(region)) region.replaceWith(fresh);
    }
    const tab = document.querySelector(".tabs :checked")?.id;
    const scrolled = byId("parts")?.scrollTop;
    byId("request").replaceWith(page.getElementById("request"));
    if (byId(tab)) byId(tab).checked = true;
    // What the composer adds is at the end of the request.
    const isComposing = byId("next").contains(byId(focused));
    byId("parts")?.scrollTo(0, isComposing ? byId("parts").scrollHeight : scrolled);
    if (document.activeElement.id !== focused) byId(focused)?.focus({ preventScroll: true });
  }

  function shape(region) {
    const describe = (field) => [field.name, field.getAttribute("value"), field.placeholder];
    return JSON.stringify([...region.querySelectorAll("input, textarea, option")].map(describe));
  }

  // A datalist completes the whole value, so each suggestion carries the identifiers before it.
  function suggestAfterComma({ value, list }) {
    const before = value.slice(0, value.lastIndexOf(",") + 1);
    for (const option of list.options) {
      option.dataset.identifier ??= option.value;
      option.value = `${before} ${option.dataset.identifier}`.trimStart();
    }
  }

  form?.addEventListener("input", ({ target }) => {
    if (target.name === "reply") return;
    if (target.list) suggestAfterComma(target);
    latest++; // An answer that is under way knows nothing of this change.
    byId("request").setAttribute("aria-busy", "true");
    clearTimeout(timer);
    timer = setTimeout(press, PAUSE_MS, form.querySelector('button[value="preview"]'));
  });

  form?.addEventListener("submit", (event) => {
    const button = event.submitter;
    if (button.name === "format") {
      event.preventDefault();
      format = button.value;
      press(button);
      return;
    }
    clearTimeout(timer);
    if (button.value === "preview") {
      event.preventDefault();
      press(button).then(() => byId("request").scrollIntoView({ block: "nearest" }));
      return;
    }
    // A second click would store a second turn, or pay for a second reply.
    if (form.hasAttribute("aria-busy")) event.preventDefault();
    form.setAttribute("aria-busy", "true");
    button.textContent = button.dataset.busy ?? button.textContent;
  });

  addEventListener("pageshow", () => form?.removeAttribute("aria-busy"));
}
