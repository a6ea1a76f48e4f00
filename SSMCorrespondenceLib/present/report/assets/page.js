// Unpacks each figure's data, draws it, and lays the page out again for paper.

const TYPES = { u1: Uint8Array, u2: Uint16Array, i4: Int32Array, f4: Float32Array };

/** An array as `packing.py` stored it. */
function unpacked(stored) {
  if (!stored.type) return stored;
  const text = atob(stored.bytes);
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  const numbers = new TYPES[stored.type](bytes.buffer);
  if (!("step" in stored)) return numbers;
  const { low, step, missing } = stored;
  return new Float32Array(numbers).map((count) => (count === missing ? NaN : low + count * step));
}

const ARRAYS = JSON.parse(document.getElementById("arrays").textContent).map(unpacked);
const SPECS = new Map();

function specOf(figure) {
  const text = figure.querySelector("script")?.textContent ?? "null";
  const resolve = (key, value) => (value?.$array === undefined ? value : ARRAYS[value.$array]);
  if (!SPECS.has(figure)) SPECS.set(figure, JSON.parse(text, resolve));
  return SPECS.get(figure);
}

for (const type of ["beforeprint", "afterprint"]) {
  addEventListener(type, () => {
    document.body.classList.toggle("printing", type === "beforeprint");
    REFITS.forEach((refit) => refit());
  });
}

const DRAWERS = {
  chart: drawChart,
  shape: drawShape,
  subject: drawSubject,
  grid: drawGrid,
  table: makeSortable,
};

Promise.all(
  Array.from(document.querySelectorAll("figure"), async (figure) =>
    DRAWERS[figure.dataset.kind]?.(figure, figure.querySelector(".body"), specOf(figure)),
  ),
).then(() => (document.body.dataset.ready = "true"));
