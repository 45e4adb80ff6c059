// Lets tags be picked and ordered by clicking. The text field stays the one source of the value.
"use strict";
{
  // Upper case first, which folds "ß" to "ss" as the server does.
  const keyOf = (tag) => tag.normalize().toUpperCase().toLowerCase().normalize();

  function element(name, text, properties = {}) {
    return Object.assign(document.createElement(name), { textContent: text }, properties);
  }

  function enhance(root) {
    const input = root.querySelector("input");
    const chosen = root.querySelector(".chosen");
    const known = [...root.querySelectorAll(".known button")];
    const counts = new Map(known.map((button) => [keyOf(button.value), Number(button.dataset.count)]));
    const read = () => input.value.split(",").map((tag) => tag.trim()).filter(Boolean);
    let begun = ""; // the part of a tag that is being typed, which narrows the suggestions

    function write(tags) {
      input.value = tags.join(", ");
      input.dispatchEvent(new Event("input", { bubbles: true }));
    }

    function toggle(tag) {
      const tags = read().slice(0, begun ? -1 : undefined);
      const others = tags.filter((other) => keyOf(other) !== keyOf(tag));
      write(others.length < tags.length ? others : [...tags, tag]);
    }

    function move(index, step) {
      const tags = read();
      tags.splice(index + step, 0, ...tags.splice(index, 1));
      write(tags);
      const item = chosen.children[index + step];
      (item.querySelector(`[value="${step}"]`) ?? item.querySelector("button")).focus();
    }

    function remove(index) {
      write(read().filter((_, other) => other !== index));
      input.focus();
    }

    function chip(tag, index, tags) {
      const count = counts.get(keyOf(tag));
      const item = element("li", `${tag} `, { className: count ? "info" : "bad" });
      item.append(element("small", count ? `${count} snippet${count > 1 ? "s" : ""}` : "no live snippet"));
      const control = (sign, ariaLabel, value, onclick) =>
        item.append(element("button", sign, { type: "button", ariaLabel, title: ariaLabel, value, onclick }));
      if (index > 0) control("↑", `Move ${tag} earlier`, -1, () => move(index, -1));
      if (index < tags.length - 1) control("↓", `Move ${tag} later`, 1, () => move(index, 1));
      control("×", `Remove ${tag}`, 0, () => remove(index));
      return item;
    }

    function draw(event) {
      const last = event?.isTrusted ? keyOf(input.value.split(",").pop().trim()) : "";
      const isPart = !counts.has(last) && [...counts.keys()].some((key) => key.includes(last));
      begun = isPart ? last : "";
      const keys = new Set(read().map(keyOf));
      for (const button of known) {
        button.disabled = false;
        button.ariaPressed = keys.has(keyOf(button.value));
        button.hidden = !keyOf(button.value).includes(begun);
      }
      chosen?.replaceChildren(...read().map(chip));
    }

    // The suggestions are one stop for the Tab key, and the arrow keys move among them.
    function step(event) {
      const shown = known.filter((button) => !button.hidden);
      const offset = { ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1 }[event.key];
      if (offset) {
        event.preventDefault();
        shown.at((shown.indexOf(event.target) + offset) % shown.length).focus();
      }
    }

    function setTabStop(stop = known.find((button) => !button.hidden)) {
      for (const button of known) button.tabIndex = button === stop ? 0 : -1;
    }

    for (const button of known) {
      button.addEventListener("click", () => toggle(button.value));
      button.addEventListener("keydown", step);
      button.addEventListener("focus", () => setTabStop(button));
    }
    input.addEventListener("input", (event) => {
      draw(event);
      if (event.isTrusted) setTabStop();
    });
    draw();
    setTabStop();
  }

  document.addEventListener("DOMContentLoaded", () => document.querySelectorAll(".tags-input").forEach(enhance));
}
