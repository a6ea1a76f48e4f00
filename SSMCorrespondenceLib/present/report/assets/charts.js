"use strict";

const FONT = { family: getComputedStyle(document.body).fontFamily, size: 12, color: "#566474" };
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
    font: FONT,
    margin: { l: 48, r: 8, t: 26, b: 40 },
    xaxis: AXIS,
    yaxis: AXIS,
    hovermode: "closest",
    legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom" },
  },
};

/** Draw or update a plot. Its buttons are listed, so that none of plotly's can upload it. */
function plot(element, data, layout, resetButton = "resetScale2d") {
  return Plotly.react(
    element,
    data,
    { template: TEMPLATE, ...layout },
    {
      responsive: true,
      displaylogo: false,
      scrollZoom: false,
      modeBarButtons: [[...[resetButton].flat(), "toImage"]],
      toImageButtonOptions: { scale: 3, filename: "figure" },
    },
  );
}

/** A new element at the end of `parent`. Text only ever enters through `textContent`. */
function add(parent, tag, properties = {}) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

/** A menu of named options, if there is more than one. */
function addMenu(parent, label, options, onChoice) {
  if (options.length < 2) return;
  const menu = add(parent, "select", { ariaLabel: label });
  for (const option of options) add(menu, "option", { textContent: option.name });
  menu.addEventListener("change", () => onChoice(options[menu.selectedIndex]));
}

function drawChart(figure, body, spec) {
  const options = spec.options ?? [spec];
  const show = (option) => plot(body, option.data, option.layout);
  addMenu(figure.querySelector(".heading"), "Chart to show", options, show);
  return show(options[0]);
}

function drawGallery(figure, body, { names, outlines, nodes, colours, bounds: [low, high] }) {
  const size = Math.max(high[0] - low[0], high[1] - low[1]);
  const margin = size / 20;
  const box = [low[0], -high[1]].map((corner) => corner - margin);
  box.push(high[0] - low[0] + 2 * margin, high[1] - low[1] + 2 * margin);
  const addShape = (parent, tag, attributes) => {
    const shape = document.createElementNS("http://www.w3.org/2000/svg", tag);
    for (const name in attributes) shape.setAttribute(name, attributes[name]);
    return parent.appendChild(shape);
  };
  names.forEach((name, index) => {
    const tile = add(body, "div");
    const svg = addShape(tile, "svg", { viewBox: box.join(" ") });
    const [line, marks] = [outlines[index], nodes[index]];
    let d = "";
    for (let at = 0; at < line.length; at += 2) {
      if (!isNaN(line[at])) d += `${isNaN(line[at - 2]) ? "M" : "L"}${line[at]} ${-line[at + 1]}`;
    }
    addShape(svg, "path", { d });
    colours.forEach((fill, node) => {
      addShape(svg, "circle", {
        cx: marks[2 * node],
        cy: -marks[2 * node + 1],
        r: size / 36,
        fill,
      });
    });
    add(tile, "span", { textContent: name });
  });
}
