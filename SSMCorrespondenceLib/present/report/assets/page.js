/** Turn the binary arrays of a figure's JSON back into typed arrays. */
function unpack(key, value) {
  if (!value?.packed) return value;
  const { buffer } = Uint8Array.from(atob(value.bytes), (letter) => letter.charCodeAt(0));
  return value.packed === "f4" ? new Float32Array(buffer) : new Int32Array(buffer);
}

function makeSortable(figure, body) {
  const table = body.querySelector("table");
  const headings = [...table.tHead.rows[0].cells];
  const collator = new Intl.Collator(undefined, { numeric: true });
  headings.forEach((heading, column) => {
    const numeric = table.querySelector(`td[data-value]:nth-child(${column + 1})`) !== null;
    heading.classList.toggle("numeric", numeric);
    const value = (row) =>
      row.cells[column].textContent ? +row.cells[column].dataset.value : -Number.MAX_VALUE;
    const text = (row) => row.cells[column].textContent;
    const compare = numeric
      ? (a, b) => value(a) - value(b)
      : (a, b) => collator.compare(text(a), text(b));
    heading.addEventListener("click", () => {
      const rising = heading.ariaSort ? heading.ariaSort === "descending" : !numeric;
      for (const other of headings) other.ariaSort = null;
      heading.ariaSort = rising ? "ascending" : "descending";
      const rows = [...table.tBodies[0].rows].sort((a, b) =>
        rising ? compare(a, b) : compare(b, a),
      );
      table.tBodies[0].append(...rows);
    });
  });
}

const DRAWERS = { chart: drawChart, shape: drawShape, gallery: drawGallery, table: makeSortable };

Promise.all(
  Array.from(document.querySelectorAll("figure"), async (figure) => {
    const spec = JSON.parse(figure.querySelector("script")?.textContent ?? "null", unpack);
    await DRAWERS[figure.dataset.kind](figure, figure.querySelector(".body"), spec);
  }),
).then(() => (document.body.dataset.ready = "true"));
