// Tables that sort by any column. Each row is a <tbody>, which also holds its remark.

function makeSortable(figure, body) {
  const table = body.querySelector("table");
  const headings = [...table.tHead.rows[0].cells];
  const collator = new Intl.Collator(undefined, { numeric: true });
  headings.forEach((heading, column) => {
    const numeric = table.querySelector(`td[data-value]:nth-child(${column + 1})`) !== null;
    heading.classList.toggle("numeric", numeric);
    const cell = (group) => group.rows[0].cells[column];
    const compare = numeric
      ? (a, b) => cell(a).dataset.value - cell(b).dataset.value
      : (a, b) => collator.compare(cell(a).textContent, cell(b).textContent);
    const isEmpty = (group) => !cell(group).textContent;
    heading.addEventListener("click", () => {
      const rising = heading.ariaSort ? heading.ariaSort === "descending" : !numeric;
      for (const other of headings) other.ariaSort = null;
      heading.ariaSort = rising ? "ascending" : "descending";
      const order = (a, b) => isEmpty(a) - isEmpty(b) || (rising ? 1 : -1) * compare(a, b) || 0;
      table.append(...[...table.tBodies].sort(order));
    });
  });
}
