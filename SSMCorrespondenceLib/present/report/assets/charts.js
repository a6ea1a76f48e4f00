// Charts, which plotly draws as SVG.

const AXIS = {
  gridcolor: "#edf0f4",
  zeroline: false,
  zerolinecolor: "#c3ccd7",
  automargin: true,
  hoverformat: ".4~g",
  title: { standoff: 8 },
};
const TEMPLATE = {
  layout: {
    font: { family: FAMILY, size: 12, color: QUIET },
    margin: { l: 48, r: 8, t: 26, b: 40 },
    xaxis: AXIS,
    yaxis: AXIS,
    hovermode: "closest",
    legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom" },
  },
};
// The buttons are listed, so that none of plotly's can upload a chart.
const CONFIG = { displaylogo: false, scrollZoom: false, modeBarButtons: [["resetScale2d"]] };

// Plotly comes last in the page, so that the shapes need not wait for it.
const PARSED = new Promise((resolve) => addEventListener("DOMContentLoaded", resolve));

/**
 * One of `options`, each of which has a name in each of the `menus`.
 * If it `opens` subjects, those are the names in its menu.
 */
async function drawChart(figure, body, { menus = [], options = [], opens, ...only }) {
  const chosen = [...(options[0]?.names ?? [])];
  // It is drawn anew, since an update to another size leaves the legend where it was.
  const show = async () => {
    const isChosen = ({ names }) => names.every((name, at) => name === chosen[at]);
    const { data, layout } = options.find(isChosen) ?? only;
    body.style.minHeight = `${Math.min(layout.height ?? 0, isPrinting() ? 800 : Infinity)}px`;
    const size = { width: body.clientWidth, height: body.clientHeight };
    await Plotly.newPlot(body, data, { template: TEMPLATE, ...layout, ...size }, CONFIG);
    body.on("plotly_click", ({ points }) => openSubject(points[0].customdata));
  };
  const actions = figure.querySelector(".actions");
  menus.forEach((label, at) => {
    const names = [...new Set(options.map(({ names }) => names[at]))].map((name) => ({ name }));
    const choose = ({ name }) => ((chosen[at] = name), show());
    const menu = addMenu(actions, label, names, choose, { printed: true });
    if (!menu) add(actions, "span", { className: "only", textContent: chosen[at] });
    const pick = (name) => {
      if (!menu) return;
      menu.selectedIndex = names.findIndex((each) => each.name === name);
      menu.dispatchEvent(new Event("change"));
    };
    if (opens)
      linkSubjects(
        figure,
        options.map(({ names }) => names[at]),
        pick,
      );
  });
  addButton(actions, "Save SVG", () =>
    Plotly.downloadImage(body, { format: "svg", filename: fileName(figure, ...chosen) }),
  );
  await PARSED;
  await show();
  keepFitted(body, show);
}
