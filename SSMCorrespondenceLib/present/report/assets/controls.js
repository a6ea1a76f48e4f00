// Elements, menus and numbers that all figures share.

"use strict";

const PAGE = JSON.parse(document.getElementById("page").textContent);
const FAMILY = getComputedStyle(document.body).fontFamily;
const [INK, QUIET] = ["#1c2733", "#566474"];

/** What redraws each figure at its element's present size. Printing cannot wait for an observer. */
const REFITS = [];
const isPrinting = () => document.body.classList.contains("printing");

function keepFitted(element, refit) {
  let width = element.clientWidth;
  const fit = () => ((width = element.clientWidth), refit());
  REFITS.push(fit);
  new ResizeObserver(() => element.clientWidth !== width && requestAnimationFrame(fit)).observe(
    element,
  );
}

/** A function that calls `draw` before the next frame, however often it is itself called. */
function oncePerFrame(draw) {
  let waiting = false;
  return () => {
    if (!waiting) requestAnimationFrame(() => ((waiting = false), draw()));
    waiting = true;
  };
}

/** A new element at the end of `parent`. Text only ever enters through `textContent`. */
function add(parent, tag, properties = {}) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

function addButton(parent, textContent, onclick, properties = {}) {
  return add(parent, "button", { textContent, onclick, ...properties });
}

/**
 * A menu of named options, if there is more than one, which starts at the `first` or else the top.
 * If it is `printed`, paper gets the chosen name in its place.
 */
function addMenu(parent, label, options, onChoice, { printed = false, first = options[0] } = {}) {
  if (options.length < 2) return null;
  const menu = add(parent, "select", { ariaLabel: label, title: label });
  for (const option of options) add(menu, "option", { textContent: option.name });
  menu.selectedIndex = options.indexOf(first);
  const chosen = printed && add(parent, "span", { className: "chosen", textContent: menu.value });
  menu.addEventListener("change", () => {
    if (chosen) chosen.textContent = menu.value;
    onChoice(options[menu.selectedIndex]);
  });
  return menu;
}

const WHOLE = { name: "All structures" };

/** A menu that shows one of a mesh's parts, or the WHOLE. Returns the first: that named `alone`. */
function addStructureMenu(parent, { parts }, alone, onChoice, settings = {}) {
  const options = [WHOLE, ...(parts.length > 1 ? parts : [])];
  const first = options.find(({ name }, at) => at && name === alone) ?? WHOLE;
  addMenu(parent, "Show", options, onChoice, { first, ...settings });
  return first;
}

/** Show a subject by its name. It does nothing on a page that has no view of subjects. */
let openSubject = () => {};

/** Let a click on any of these `names` call `show` with it, and bring the `figure` into view. */
function linkSubjects(figure, names, show) {
  const known = new Set(names);
  openSubject = (name) => {
    if (!known.has(name)) return;
    show(name);
    figure.scrollIntoView({ block: "nearest" });
  };
  for (const link of document.querySelectorAll("[data-subject]")) {
    const name = link.dataset.subject;
    if (!known.has(name)) continue;
    const [label] = link.rows?.[0].cells ?? [link];
    label.replaceChildren();
    add(label, "button", { className: "link", textContent: name });
    link.classList.add("opens");
    link.addEventListener("click", () => getSelection().isCollapsed && openSubject(name));
  }
}

/** A file's name without its extension, which says what result and figure it is of. */
function fileName(figure, ...details) {
  const title = figure.querySelector("h3") ?? figure.closest("section").querySelector("h2");
  const parts = [PAGE.name || PAGE.title, title.textContent, ...details].filter(Boolean);
  const words = (text) =>
    text
      .replace(/(?<![\p{L}\p{N}])[−-](?=\d)/gu, "minus ")
      .toLowerCase()
      .match(/[\p{L}\p{N}]+(\.\d+)?/gu);
  return [...new Set(parts.map((part) => words(part)?.join("-")))].join("_").slice(0, 150);
}

/** Three significant digits, with a proper minus sign. */
function shown(value, { signed = false, digits = 3 } = {}) {
  const rounded = +value.toPrecision(digits);
  const size = Math.abs(rounded);
  const text = size && size < 1e-4 ? size.toExponential() : size.toLocaleString("en", DIGITS);
  return (rounded < 0 ? "−" : signed && rounded > 0 ? "+" : "") + text;
}
const DIGITS = { maximumSignificantDigits: 15 };

/** The largest of 1, 2 and 5 times a power of ten that is at most `length`. */
function roundLength(length) {
  const power = 10 ** Math.floor(Math.log10(length));
  return power * ([5, 2].find((factor) => factor * power <= length) ?? 1);
}
