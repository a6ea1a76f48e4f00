// The figure of one shape, which sliders move and maps colour.

const SERIES_SD = 2;
const [PRINTED_SLIDERS, PRINTED_ROW] = [3, 180];
const [SAVED_PANEL, MOST_ACROSS] = [340, 5];

function addSlider(parent, slider, onMove) {
  const { name, note, unit, low, high, start } = slider;
  const label = add(parent, "label");
  add(label, "b", { textContent: name });
  add(label, "span", { textContent: note });
  // Any step is allowed, so that the slider stops exactly at its ends, whatever they are.
  const range = { type: "range", min: low, max: high, step: "any", value: start, ariaLabel: name };
  const input = add(label, "input", range);
  const output = add(label, "output");
  const step = 10 ** Math.floor(Math.log10((high - low) / 40));
  const control = {
    ...slider,
    text: (value) => `${shown(value, { signed: unit === "SD", digits: 5 })} ${unit}`.trim(),
    set(value) {
      input.value = control.value = value;
      output.textContent = control.text(value);
    },
  };
  const settle = (value) => {
    const isEnd = value - low < step / 2 || high - value < step / 2;
    const nearestEnd = value - low < high - value ? low : high;
    control.set(isEnd ? nearestEnd : +(Math.round(value / step) * step).toPrecision(12));
    onMove(control);
  };
  input.addEventListener("input", () => settle(input.valueAsNumber));
  input.addEventListener("keydown", (event) => {
    const sign = { ArrowLeft: -1, ArrowDown: -1, ArrowRight: 1, ArrowUp: 1 }[event.key];
    if (sign) (event.preventDefault(), settle(control.value + sign * step));
  });
  control.set(start);
  return control;
}

/** `start` plus each of `steps` times its amount. */
function combined(start, steps, amounts) {
  const sum = Float32Array.from(start);
  amounts.forEach((amount, index) => {
    const step = amount ? steps?.[index] : null;
    for (let at = 0; at < step?.length; at++) sum[at] += amount * step[at];
  });
  return sum;
}

/** How far flat `offsets` go along each point's normal. */
function alongNormals(offsets, normals) {
  const lengths = new Float32Array(normals.length / 3);
  offsets.forEach((offset, at) => (lengths[Math.floor(at / 3)] += offset * normals[at]));
  return lengths;
}

const outwardColouring = (name) => ({
  name,
  unit: PAGE.unit,
  signed: true,
  ends: ["inwards", "outwards"],
});

/** The points at which a `colouring` changes sign when one `structure` is shown alone. */
const reversedPoints = (colouring, structure) =>
  (colouring.ends?.[1] === "outwards" && structure?.reversed) || [];

function withSignsOf(structure, colouring, values) {
  const own = values.slice();
  for (const point of reversedPoints(colouring, structure)) own[point] *= -1;
  return own;
}

function marksOn(structure, colouring, marks = []) {
  const reverse = (mark) => ({
    ...mark,
    label: mark.label.replace(/[+-](?=\d)/, (sign) => (sign === "+" ? "-" : "+")),
    normal: negated(mark.normal),
  });
  const points = reversedPoints(colouring, structure);
  return marks.map((mark) => (points.includes(mark.point) ? reverse(mark) : mark));
}

function colouringsOf({ colourings, sliders, normals, mesh }) {
  const all = [...colourings];
  if (sliders.some(({ step }) => step.length)) {
    const steps = sliders.map(({ step }) => alongNormals(step, normals));
    const values = new Float32Array(normals.length / 3);
    all.push({ ...outwardColouring("Displacement"), values, steps });
  }
  if (mesh.parts.length > 1) all.push({ name: "Structure" });
  return all.length ? all : [{ name: "" }];
}

/** The labelled amounts of all `sliders` at which one of them is shown side by side. */
function stopsOf(slider, sliders) {
  const reach = Math.abs(slider.value - slider.origin) || SERIES_SD;
  const deviations = [-reach, 0, reach].map((at) => [at ? slider.text(at) : "Mean", at]);
  return (slider.stops ?? deviations).map(([title, value]) => ({
    title,
    amounts: sliders.map((each) => (each === slider ? value - each.origin : 0)),
  }));
}

/** Which shape the `moved` sliders give, such as "Mean of patient" or "Mode 1 at +2 SD". */
function settingText(moved, sliders) {
  const [only] = moved.length ? moved : sliders;
  const stop = moved.length < 2 && only?.stops?.find(([, value]) => value === only.value);
  if (stop) return stop[0];
  const texts = moved.map(({ name, text, value }) => `${name} at ${text(value)}`);
  return texts.join(", ") || (only ? "Mean" : "");
}

function drawShape(figure, body, spec) {
  const { points, mesh, flat, exclusive } = spec;
  const colourings = colouringsOf(spec);
  let [colouring, structure, sliders, latest] = [colourings[0], WHOLE, [], null];
  const strokes = spec.strokes.map((each, at) => ({ ...each, colour: classColour(at) }));
  const shownStrokes = [{ name: "All measurements" }, ...strokes];
  let [stroke] = shownStrokes;
  const amountsNow = () => sliders.map(({ value, origin }) => value - origin);
  const mapAt = (amounts) =>
    withSignsOf(structure, colouring, combined(colouring.values, colouring.steps, amounts));

  /** The same shape at several `stops`. The scale also spans the `further` maps. */
  function sceneAt(stops, detail, further = []) {
    const maps = colouring.values ? stops.map(({ amounts }) => mapAt(amounts)) : [];
    const scale = colouring.values && colourScale(colouring, [...maps, ...further]);
    const tints = mesh.parts.map((_, at) => (mesh.parts.length > 1 ? classColour(at) : BONE));
    const parts = mesh.parts
      .map((part, at) => ({ ...part, paint: scale ? null : { tint: tints[at] } }))
      .filter((_, at) => structure === WHOLE || structure === mesh.parts[at]);
    const drawn = strokes.filter((each) => stroke === shownStrokes[0] || each === stroke);
    const steps = sliders.map(({ step }) => step);
    const panels = stops.map(({ title, amounts }, at) => ({
      ...{
        title,
        mesh: { ...mesh, parts, isPart: structure !== WHOLE },
        strokes: drawn,
        dots: spec.dots,
      },
      points: combined(points, steps, amounts),
      paint: scale ? painted(scale, maps[at]) : {},
      ghost: !parts.length && mesh.lines.length && amounts.some(Boolean) && { points, mesh },
      marks: marksOn(structure, colouring, colouring.marks),
    }));
    const named = scale || mesh.parts.length < 2 ? [] : parts;
    const keys = [
      ...named.map(({ name, paint }) => [name, paint.tint]),
      ...drawn.map(({ name, colour }) => [name, colour]),
    ];
    const alone = structure !== WHOLE && structure.name;
    const title = [detail, colouring.name, alone].filter(Boolean).join(" · ");
    const frame = alone ? frameOf(points, structure) : { envelope: spec.envelope };
    return { title, panels, scale, keys, flat, ...frame };
  }

  function sideBySide(chosen) {
    const stops = (exclusive ? sliders : chosen).flatMap((each) =>
      stopsOf(each, sliders).map((stop) => {
        const isNamed = chosen.length > 1 && !exclusive && stop.amounts.some(Boolean);
        return isNamed ? { ...stop, title: `${each.name} (${each.note}): ${stop.title}` } : stop;
      }),
    );
    const isOneMode = chosen.length === 1 && !exclusive && !chosen[0].stops;
    // Alternatives share their starting point, which is shown once.
    const distinct = exclusive ? [...new Map(stops.map((e) => [e.title, e])).values()] : stops;
    const scene = sceneAt(distinct, isOneMode ? chosen[0].name : "");
    const columns = exclusive ? Math.min(distinct.length, MOST_ACROSS) : 3;
    const rows = Math.ceil(distinct.length / columns);
    return { ...scene, envelope: null, columns, rows, name: `${scene.title} side by side` };
  }

  function present() {
    if (isPrinting() && sliders.length && sliders.every(({ value, start }) => value === start)) {
      const scene = sideBySide(sliders.slice(0, PRINTED_SLIDERS));
      return { ...scene, height: 90 + scene.rows * PRINTED_ROW };
    }
    const amounts = amountsNow();
    const moved = sliders.filter((_, at) => amounts[at]);
    // The scale spans the whole travel of each slider in use, so it holds still while one moves.
    const ends = (moved.length ? moved : sliders.slice(0, 1)).flatMap((own) =>
      [own.low, own.high].map((end) => sliders.map((e) => (e === own ? end - e.origin : 0))),
    );
    const scene = sceneAt(
      [{ amounts }],
      settingText(moved, sliders),
      colouring.steps ? ends.map(mapAt) : [],
    );
    // A map may have something to show on either side.
    if (sliders.length || !mesh.parts.length) return scene;
    const panel = { ...scene.panels[0], paired: true };
    return { ...scene, panels: [panel, { ...panel, behind: true }] };
  }

  const actions = figure.querySelector(".actions");
  const menu = (label, options, choose) =>
    addMenu(actions, label, options, (chosen) => (choose(chosen), viewer.redraw()));
  menu("Colour by", colourings, (chosen) => (colouring = chosen));
  const isolate = (chosen) => ((structure = chosen), viewer.redraw());
  structure = addStructureMenu(actions, mesh, spec.alone, isolate);
  if (strokes.length > 1) menu("Measurement", shownStrokes, (chosen) => (stroke = chosen));
  // Every map starts from the same view, so that the figures of a page can be compared.
  const home = flat ? AXES : cameraOf(...spec.view);
  const toRing = {
    name: "Towards the ring",
    get camera() {
      const parts = structure === WHOLE ? mesh.parts : [structure];
      return facing(home, marksOn(structure, colouring, colouring.marks)[0], points, parts);
    },
  };
  const isMarked = colourings.some(({ marks }) => marks?.length);
  const viewer = addViewer(figure, body, home, flat, present, isMarked ? [toRing] : []);
  if (spec.sliders.length) {
    const controls = add(body, "div", { className: "controls" });
    const list = add(controls, "div", { className: "sliders" });
    const onMove = (moved) => {
      for (const other of exclusive ? sliders : []) if (other !== moved) other.set(other.origin);
      latest = moved;
      viewer.redraw();
    };
    sliders = spec.sliders.map((slider) => addSlider(list, slider, onMove));
    const buttons = add(controls, "div", { className: "actions" });
    addButton(buttons, "Reset sliders", () => {
      sliders.forEach((each) => each.set(each.start));
      viewer.redraw();
    });
    const title = "Of the slider that was moved last, in the present view";
    const saveSeries = () => {
      const scene = sideBySide([latest ?? sliders[0]]);
      viewer.save(scene, scene.columns * SAVED_PANEL, 90 + scene.rows * SAVED_PANEL);
    };
    addButton(buttons, "Save side by side", saveSeries, { title });
  }
  viewer.draw();
}
