const COLOUR_BAR = 70;

/** Fixed axes of equal scale, so that the view holds still while the shape moves. */
function shapeLayout({ bounds, flat, view, strokes }, element) {
  const size = Math.max(...bounds.map(([low, high]) => high - low));
  const layout = {
    showlegend: strokes.length > 0,
    uirevision: "kept",
    margin: { l: COLOUR_BAR, r: 0, t: 0, b: 0 },
  };
  if (flat) {
    const margin = size / 20;
    const [xaxis, yaxis] = bounds.map(([low, high]) => ({
      visible: false,
      automargin: false,
      range: [low - margin, high + margin],
    }));
    return { ...layout, xaxis, yaxis: { ...yaxis, scaleanchor: "x" } };
  }
  const vector = ([x, y, z], length) => ({ x: x * length, y: y * length, z: z * length });
  const [xaxis, yaxis, zaxis] = bounds.map(() => ({ visible: false, range: [-size, size] }));
  const [wide, tall, deep] = view.size;
  const across = (wide * element.clientHeight) / (element.clientWidth - COLOUR_BAR);
  const distance = (0.3 * deep + 1.25 * Math.max(tall, across)) / size;
  const camera = { eye: vector(view.eye, distance), up: vector(view.up, 1) };
  return {
    ...layout,
    scene: {
      xaxis,
      yaxis,
      zaxis,
      camera,
      aspectratio: { x: 2, y: 2, z: 2 },
      dragmode: "orbit",
      hovermode: false,
    },
  };
}

function addSlider(parent, { name, note, unit, low, high, start }, onMove) {
  const label = add(parent, "label");
  add(label, "b", { textContent: name });
  add(label, "span", { textContent: note });
  const output = add(label, "output");
  const step = 10 ** Math.floor(Math.log10((high - low) / 50));
  const [min, max] = [Math.floor(low / step) * step, Math.ceil(high / step) * step].map(
    (end) => +end.toPrecision(12),
  );
  const input = add(label, "input", {
    type: "range",
    min,
    max,
    step,
    value: start,
    ariaLabel: name,
  });
  const show = () =>
    (output.textContent = `${input.valueAsNumber.toFixed(Math.max(0, -Math.round(Math.log10(step))))} ${unit}`);
  input.addEventListener("input", () => (show(), onMove()));
  show();
  return input;
}

function drawShape(figure, body, spec) {
  const element = add(body, "div", { className: "plot" });
  const controls = add(body, "div", { className: "controls" });
  const colourings = [...spec.colourings];
  if (spec.sliders.some(({ step }) => step.length)) {
    const reach = spec.outward || 1;
    colourings.push({
      name: "Outward displacement",
      unit: "mm",
      signed: true,
      limits: [-reach, reach],
    });
  }
  let [colouring] = colourings;
  let inputs = [];
  let layout;
  let waiting = false;

  function draw() {
    waiting = false;
    const values = inputs.map((input) => input.valueAsNumber);
    const shape = deform(spec, values);
    const traces = spec.triangles[0].length ? surfaceTraces : curveTraces;
    const data = traces(spec, shape, colouring, tints(colouring, values) ?? shape.outward);
    data.forEach((trace) => (trace.showlegend = false));
    data.push(...spec.strokes.map((stroke, index) => strokeTrace(spec, stroke, index)));
    layout ??= shapeLayout(spec, element);
    return plot(
      element,
      data,
      layout,
      spec.flat ? "resetScale2d" : ["zoom3d", "orbitRotation", "resetCameraLastSave3d"],
    );
  }
  function redraw() {
    if (!waiting) requestAnimationFrame(draw);
    waiting = true;
  }

  if (spec.sliders.length || colourings.length > 1) {
    const actions = add(spec.sliders.length ? controls : figure.querySelector(".heading"), "div", {
      className: "actions",
    });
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
