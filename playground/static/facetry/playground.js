// Keeps the request up to date, by pressing "Preview" and the format buttons in the background.
"use strict";
{
  const PAUSE_MS = 300;
  const ANSWER = /^(reply|call|arguments|result\..*)$/;
  const form = document.getElementById("page");
  const byId = (id) => document.getElementById(id);
  const element = (tag, properties) => Object.assign(document.createElement(tag), properties);
  let timer;
  let latest = 0;
  let format = "";
  let pressed; // the button whose answer is awaited, with its caption

  async function press(button) {
    const number = ++latest;
    const body = new FormData(form, button);
    body.set("format", format);
    body.delete("_draft"); // Nothing is saved, so the browser must go on keeping what was typed.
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
    byId("id_upload").value = ""; // The server has stored them, and lists them now.
    for (const field of form.querySelectorAll(".stand-in")) field.remove();
    const tab = document.querySelector(".tabs :checked")?.id;
    const scrolled = byId("parts")?.scrollTop;
    byId("request").replaceWith(page.getElementById("request"));
    if (byId(tab)) byId(tab).checked = true;
    // What the composer adds is at the end of the request.
    const isComposing = byId("next").contains(byId(focused));
    byId("parts")?.scrollTo(0, isComposing ? byId("parts").scrollHeight : scrolled);
    if (document.activeElement.id !== focused) byId(focused)?.focus({ preventScroll: true });
    form.dispatchEvent(new Event("input", { bubbles: true }));
  }

  function shape(region) {
    const describe = (node) =>
      node.matches("button, p") ? node.textContent : [node.name, node.type === "text" || node.getAttribute("value"), node.placeholder];
    return JSON.stringify([...region.querySelectorAll("input, textarea, option, button, p")].map(describe));
  }

  // A datalist completes the whole value, so each suggestion carries the identifiers before it.
  function suggestAfterComma({ value, list }) {
    const before = value.slice(0, value.lastIndexOf(",") + 1);
    for (const option of list.options) {
      option.dataset.identifier ??= option.value;
      option.value = `${before} ${option.dataset.identifier}`.trimStart();
    }
  }

  function release() {
    if (!pressed) return;
    pressed.button.textContent = pressed.caption;
    pressed.button.ariaDisabled = null;
    if (byId("stop")) byId("stop").hidden = true;
    pressed = undefined;
  }

  form?.addEventListener("input", ({ target }) => {
    if (target === form || ANSWER.test(target.name)) return;
    if (target.name === "snippets") suggestAfterComma(target);
    latest++; // An answer that is under way knows nothing of this change.
    byId("request").setAttribute("aria-busy", "true");
    clearTimeout(timer);
    timer = setTimeout(press, PAUSE_MS, form.querySelector('button[value="preview"]'));
  });

  // drafts.js is about to bring back what was typed. Fields that only another configuration has,
  // and uploaded files, get a stand-in until the next preview brings the real ones.
  form?.addEventListener("restoring", ({ detail: typed }) => {
    for (const [name, value] of typed) {
      const fields = [...form.elements].filter((field) => field.name === name);
      const isChoice = ["facets", "attachments", "action"].includes(name);
      const isMissing = isChoice
        ? !fields.some((field) => field.value === value)
        : /^(variable|argument)\./.test(name) && !fields.length;
      if (fields[0]?.options && ![...fields[0].options].some((option) => option.value === value)) {
        fields[0].add(new Option(value));
      } else if (isMissing && value) {
        const type = name === "action" ? "radio" : "checkbox";
        form.append(element("input", { type, name, value, hidden: true, className: "stand-in" }));
      }
    }
    if (typed.get("message")) form.querySelector(".drawer")?.toggleAttribute("open", true);
    if (typed.get("attachments") || typed.get("context-text")) byId("material").open = true;
  });

  // A link within the chat goes through the form, which takes along what was typed.
  form?.addEventListener("click", (event) => {
    if (event.target.id === "stop") {
      const { button } = pressed;
      stop();
      release();
      button.focus();
    }
    const link = event.target.closest('a[href^="?"]:not([data-discard])');
    if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    const button = element("button", { name: "go", value: link.getAttribute("href"), hidden: true });
    form.append(button);
    form.requestSubmit(button);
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
    if (button === pressed?.button) return event.preventDefault();
    release();
    latest++;
    pressed = { button, caption: button.textContent };
    button.ariaDisabled = "true";
    if (button.dataset.busy) {
      button.textContent = button.dataset.busy;
      byId("stop").hidden = false;
    }
  });

  addEventListener("pageshow", release);
  // The browser's own Stop button ends the wait too.
  window.navigation?.addEventListener("navigateerror", () => setTimeout(release));
}
