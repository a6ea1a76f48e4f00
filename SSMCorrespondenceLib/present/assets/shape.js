const SIGNED = [[0, "#1a5fa8"], [0.25, "#74add6"], [0.5, "#efece6"], [0.75, "#ee9470"], [1, "#b5202e"]];
const RISING = [[0, "#efece6"], [0.35, "#f5c366"], [0.7, "#d9582b"], [1, "#6e1030"]];
const UNKNOWN = "#aeb6c0";
const COLOUR_BAR = 70;
const BONE = "#e6dfd0";

/** The shape at the sliders' values, and how far each point has moved outwards. */
function deform({ points, normals, sliders }, values) {
  const moved = Float32Array.from(points);
  sliders.forEach(({ step }, index) => {
    if (values[index]) step.forEach((length, at) => (moved[at] += values[index] * length));
  });
  const outward = new Float32Array(points.length / 3);
  moved.forEach((place, at) => (outward[Math.floor(at / 3)] += (place - points[at]) * normals[at]));
  const [x, y, z] = [0, 1, 2].map((axis) => outward.map((_, point) => moved[3 * point + axis]));
  return { x, y, z, outward };
}

function colourScale({ signed, limits: [cmin, cmax], unit }) {
  const colorbar = { title: { text: unit }, thickness: 12, len: 0.6, outlinewidth: 0, xref: "container", x: 0, xanchor: "left" };
  return { colorscale: signed ? SIGNED : RISING, cmin, cmax, colorbar, showscale: true };
}

function surfaceTraces({ triangles: [i, j, k] }, { x, y, z }, colouring, values) {
  const mesh = {
    type: "mesh3d", x, y, z, i, j, k,
    hoverinfo: "skip",
    // Plotly's default thresholds would leave the small triangles of a scaled scene unlit.
    lighting: { ambient: 0.42, diffuse: 0.6, specular: 0.12, roughness: 0.6, fresnel: 0.1, vertexnormalsepsilon: 0, facenormalsepsilon: 0 },
    // In clip space, so the lamp stays just above and left of the eye.
    lightposition: { x: -40, y: 110, z: 0 },
  };
  if (!colouring) return [{ ...mesh, color: BONE }];
  const known = (_, at) => !isNaN(values[i[at]] + values[j[at]] + values[k[at]]);
  const part = (test) => ({ ...mesh, i: i.filter(test), j: j.filter(test), k: k.filter(test) });
  const intensity = values.map((value) => (isNaN(value) ? colouring.limits[0] : value));
  const parts = [
    { ...part(known), intensity, ...colourScale(colouring) },
    { ...part((_, at) => !known(_, at)), color: UNKNOWN },
  ];
  return parts.filter((each) => each.i.length);
}

function curveTraces(spec, shape, colouring, values) {
  const base = { type: spec.flat ? "scatter" : "scatter3d", hoverinfo: "skip" };
  const traced = (positions, line) => {
    const along = (axis) => Array.from(spec.path, (point) => positions[axis][point] ?? null);
    return { ...base, mode: "lines", x: along("x"), y: along("y"), z: along("z"), line };
  };
  const width = spec.flat ? 1.5 : 4;
  const size = (spec.flat ? 8 : 4) * (shape.x.length > 200 ? 0.7 : 1);
  const tint = colouring ? { color: values, ...colourScale(colouring) } : { color: "#566474" };
  const marker = { size, line: { color: "#566474", width: 0.6 }, ...tint };
  return [
    traced(deform(spec, []), { color: UNKNOWN, width, dash: "dot" }),
    traced(shape, { color: "#1c2733", width }),
    { ...base, mode: "markers", x: shape.x, y: shape.y, z: shape.z, marker },
  ];
}

/** Fixed axes of equal scale, so that the view holds still while the shape moves. */
function shapeLayout({ bounds, flat, view }, element) {
  const size = Math.max(...bounds.map(([low, high]) => high - low));
  const layout = { showlegend: false, uirevision: "kept", margin: { l: COLOUR_BAR, r: 0, t: 0, b: 0 } };
  if (flat) {
    const margin = size / 20;
    const [xaxis, yaxis] = bounds.map(([low, high]) => ({ visible: false, automargin: false, range: [low - margin, high + margin] }));
    return { ...layout, xaxis, yaxis: { ...yaxis, scaleanchor: "x" } };
  }
  const vector = ([x, y, z], length) => ({ x: x * length, y: y * length, z: z * length });
  const [xaxis, yaxis, zaxis] = bounds.map(() => ({ visible: false, range: [-size, size] }));
  const [wide, tall, deep] = view.size;
  const across = (wide * element.clientHeight) / (element.clientWidth - COLOUR_BAR);
  const distance = (0.3 * deep + 1.25 * Math.max(tall, across)) / size;
  const camera = { eye: vector(view.eye, distance), up: vector(view.up, 1) };
  return { ...layout, scene: { xaxis, yaxis, zaxis, camera, aspectratio: { x: 2, y: 2, z: 2 }, dragmode: "orbit", hovermode: false } };
}

function addSlider(parent, { name, note, unit, low, high, start }, onMove) {
  const label = add(parent, "label");
  add(label, "b", { textContent: name });
  add(label, "span", { textContent: note });
  const output = add(label, "output");
  const step = 10 ** Math.floor(Math.log10((high - low) / 50));
  const [min, max] = [Math.floor(low / step) * step, Math.ceil(high / step) * step].map((end) => +end.toPrecision(12));
  const input = add(label, "input", { type: "range", min, max, step, value: start, ariaLabel: name });
  const show = () => (output.textContent = `${input.valueAsNumber.toFixed(Math.max(0, -Math.round(Math.log10(step))))} ${unit}`);
  input.addEventListener("input", () => (show(), onMove()));
  show();
  return input;
}

function drawShape(figure, body, spec) {
  const element = add(body, "div", { className: "plot" });
  const controls = add(body, "div", { className: "controls" });
  const colourings = [...spec.colourings];
  if (spec.sliders.length) {
    const reach = spec.outward || 1;
    colourings.push({ name: "Outward displacement", unit: "mm", signed: true, limits: [-reach, reach] });
  }
  let [colouring] = colourings;
  let inputs = [];
  let layout;
  let waiting = false;

  function draw() {
    waiting = false;
    const shape = deform(spec, inputs.map((input) => input.valueAsNumber));
    const traces = spec.triangles[0].length ? surfaceTraces : curveTraces;
    const data = traces(spec, shape, colouring, colouring?.values ?? shape.outward);
    layout ??= shapeLayout(spec, element);
    return plot(element, data, layout, spec.flat ? "resetScale2d" : ["zoom3d", "orbitRotation", "resetCameraLastSave3d"]);
  }
  function redraw() {
    if (!waiting) requestAnimationFrame(draw);
    waiting = true;
  }

  if (spec.sliders.length || colourings.length > 1) {
    const actions = add(spec.sliders.length ? controls : figure.querySelector(".heading"), "div", { className: "actions" });
    addMenu(actions, "Colour by", colourings, (chosen) => ((colouring = chosen), redraw()));
    if (spec.sliders.length) {
      const list = add(controls, "div", { className: "sliders" });
      inputs = spec.sliders.map((slider) => addSlider(list, slider, redraw));
      add(actions, "button", { textContent: "Reset sliders" }).addEventListener("click", () => {
        inputs.forEach((input, index) => {
          input.value = spec.sliders[index].start;
          input.dispatchEvent(new Event("input"));
        });
      });
    }
  }
  return draw();
}
