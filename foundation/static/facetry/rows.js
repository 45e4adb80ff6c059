// Adds, moves and removes the rows of a field. Without it, the field has one spare row.
"use strict";
{
  const button = (textContent, className, onclick) =>
    Object.assign(document.createElement("button"), { type: "button", textContent, className, onclick });

  function enhance(root) {
    const { name, noun } = root.dataset;
    const entries = () => [...root.querySelectorAll(".entry")];
    const pattern = entries().pop();
    const add = button(`Add ${noun}`, "button small", () => change(() => append().querySelector("[name]")));
    pattern.remove();
    root.querySelector(".unscripted").replaceWith(add);

    function change(action) {
      const target = action();
      number();
      (target.disabled ? target.parentNode.querySelector(":enabled") : target).focus();
      root.dispatchEvent(new Event("input", { bubbles: true }));
    }

    function append() {
      const entry = pattern.cloneNode(true);
      add.before(withControls(entry));
      return entry;
    }

    function withControls(entry) {
      const controls = Object.assign(document.createElement("div"), { className: "controls" });
      const move = (place) => (event) => change(() => (place(), event.target));
      controls.append(
        button("↑", "", move(() => entry.previousElementSibling.before(entry))),
        button("↓", "", move(() => entry.nextElementSibling.after(entry))),
        button("×", "", () => change(() => (entry.remove(), add))),
      );
      entry.append(controls);
      return entry;
    }

    function number() {
      entries().forEach((entry, index, all) => {
        const own = `${noun} ${index + 1}`;
        const [up, down, remove] = entry.querySelector(".controls").children;
        entry.ariaLabel = own[0].toUpperCase() + own.slice(1);
        up.title = up.ariaLabel = `Move ${own} up`;
        down.title = down.ariaLabel = `Move ${own} down`;
        remove.title = remove.ariaLabel = `Remove ${own}`;
        up.disabled = index === 0;
        down.disabled = index === all.length - 1;
      });
    }

    // drafts.js is about to fill in what was typed earlier, which may have had other rows.
    root.closest("form").addEventListener("restoring", ({ detail: typed }) => {
      const count = typed.getAll(pattern.querySelector("[name]").name).length;
      if (!typed.has(`${name}-shown`)) return;
      entries().slice(count).forEach((entry) => entry.remove());
      while (entries().length < count) append();
      number();
    });
    entries().forEach(withControls);
    number();
  }

  document.addEventListener("DOMContentLoaded", () => document.querySelectorAll(".rows-input").forEach(enhance));
}
