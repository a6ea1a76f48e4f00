const SIGNED = [
  [0, "#1a5fa8"],
  [0.25, "#74add6"],
  [0.5, "#efece6"],
  [0.75, "#ee9470"],
  [1, "#b5202e"],
];
const RISING = [
  [0, "#efece6"],
  [0.35, "#f5c366"],
  [0.7, "#d9582b"],
  [1, "#6e1030"],
];
const UNKNOWN = "#aeb6c0";
const BONE = "#e6dfd0";
const STROKES = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"];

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

/** A colouring's own values, if it has any, at the sliders' values. */
function tints(colouring, values) {
  if (!colouring?.steps) return colouring?.values;
  return colouring.values.map((start, at) =>
    colouring.steps.reduce((sum, step, index) => sum + values[index] * step[at], start),
  );
}

function colourScale({ signed, limits: [cmin, cmax], unit, legend = true }) {
  const colorbar = {
    title: { text: unit },
    thickness: 12,
    len: 0.6,
    outlinewidth: 0,
    xref: "container",
    x: 0,
    xanchor: "left",
  };
  return { colorscale: signed ? SIGNED : RISING, cmin, cmax, colorbar, showscale: legend };
}

function surfaceTraces({ triangles: [i, j, k], strokes }, { x, y, z }, colouring, values) {
  const mesh = {
    type: "mesh3d",
    x,
    y,
    z,
    i,
    j,
    k,
    hoverinfo: "skip",
    opacity: strokes.length ? 0.45 : 1,
    // Plotly's default thresholds would leave the small triangles of a scaled scene unlit.
    lighting: {
      ambient: 0.42,
      diffuse: 0.6,
      specular: 0.12,
      roughness: 0.6,
      fresnel: 0.1,
      vertexnormalsepsilon: 0,
      facenormalsepsilon: 0,
    },
    // In clip space, so the lamp stays just above and left of the eye.
    lightposition: { x: -12, y: 25, z: 0 },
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

/** A named line, which the legend lists, or a dot with its name beside it. */
function strokeTrace({ flat }, { name, points: [x, y, z] }, index) {
  const base = { type: flat ? "scatter" : "scatter3d", hoverinfo: "skip", name, x, y, z };
  if (x.length > 1) {
    const line = { color: STROKES[index % STROKES.length], width: flat ? 2.5 : 6 };
    return { ...base, mode: "lines", line };
  }
  const label = { text: [name], textposition: "top center", textfont: { size: 10 } };
  const marker = { size: flat ? 7 : 2, color: "#1c2733" };
  return { ...base, ...label, mode: "markers+text", marker, showlegend: false };
}

function curveTraces(spec, shape, colouring, values) {
  const base = { type: spec.flat ? "scatter" : "scatter3d", hoverinfo: "skip" };
  const traced = (positions, line) => {
    const along = (axis) => Array.from(spec.path, (point) => positions[axis][point] ?? null);
    return { ...base, mode: "lines", x: along("x"), y: along("y"), z: along("z"), line };
  };
  const width = spec.flat ? 1.5 : 4;
  const size = (spec.flat ? 8 : 4) * (shape.x.length > 200 ? 0.7 : 1);
  const dots = (test, tint) => {
    const [x, y, z] = [shape.x, shape.y, shape.z].map((axis) => axis.filter(test));
    const marker = { size, line: { color: "#566474", width: 0.6 }, ...tint };
    return { ...base, mode: "markers", x, y, z, marker };
  };
  // Plotly would draw a point without a value nearly black, as if it were the most extreme.
  const known = (_, at) => !isNaN(values[at]);
  const parts = colouring
    ? [
        dots((_, at) => !known(_, at), { color: UNKNOWN }),
        dots(known, { color: values.filter(known), ...colourScale(colouring) }),
      ]
    : [dots(() => true, { color: "#566474" })];
  return [
    traced(deform(spec, []), { color: UNKNOWN, width, dash: "dot" }),
    traced(shape, { color: "#1c2733", width }),
    ...parts.filter((each) => each.x.length),
  ];
}
