// A picture of shapes: panels at one scale, with a title, a legend, letters and scale bars.
// The screen, the printed page and a saved figure are all drawn by `drawScene`.

const [LINE_HEIGHT, LETTER_ROOM, SCALE_ROOM] = [18, 22, 16];

/** Returns each panel with its `box`, `screen` points and `layers`, for `describeAt`. */
function drawScene(canvas, width, height, ratio, scene, view) {
  const context = cleared(canvas, width, height, ratio);
  const { panels, centre = [0, 0, 0] } = scene;
  context.font = `600 13px ${FAMILY}`;
  const words = scene.title ? scene.title.split(" ") : [];
  const lines = inRows(words, (word) => context.measureText(`${word} `).width, width);
  lines.forEach((line, at) => {
    const look = { font: "600 13px", colour: INK, most: width };
    write(context, line.join(" "), width / 2, (at + 0.6) * LINE_HEIGHT, look);
  });
  const legend = legendOf(context, width, scene.scale, scene.keys);
  legend.draw(height - legend.height);

  const clouds = [scene.envelope ?? [], ...panels.map(drawnPoints)];
  const heading = LINE_HEIGHT * panels.some(({ title }) => title);
  const top = lines.length * LINE_HEIGHT;
  const laidOut = (columns, [wide, tall]) => {
    const rows = Math.ceil(panels.length / columns);
    const cell = [width / columns, (height - legend.height - top) / rows];
    const room = [cell[0] - 3 * LETTER_ROOM, cell[1] - heading - 2 * LETTER_ROOM - SCALE_ROOM];
    return { columns, cell, fit: Math.max(Math.min(room[0] / wide, room[1] / tall), 1e-30) };
  };
  // The first view decides the arrangement, so that it holds still while the shapes turn.
  const atHome = extentOf(clouds, [view.home], centre);
  const tried = scene.columns ? [scene.columns] : panels.map((_, at) => panels.length - at);
  const best = tried
    .map((columns) => laidOut(columns, atHome))
    .reduce((first, other) => (other.fit > 1.15 * first.fit ? other : first));
  const extent = extentOf(clouds, [view.camera], centre);
  const { columns, cell, fit } = laidOut(best.columns, extent);
  const zoom = Math.min(fit, best.fit) * view.zoom;

  return panels.map((panel, at) => {
    const [x, y] = [(at % columns) * cell[0], top + Math.floor(at / columns) * cell[1]];
    const box = { x, y: y + heading, width: cell[0], height: cell[1] - heading };
    const middle = [x + box.width / 2, box.y + (box.height - SCALE_ROOM) / 2];
    const camera = panel.behind ? opposite(view.camera) : view.camera;
    const shift = [(panel.behind ? -1 : 1) * view.pan[0], view.pan[1]];
    const place = { camera, centre, zoom, x: middle[0] + shift[0], y: middle[1] + shift[1] };
    const drawn = drawPanel(context, ratio, box, panel, place);
    const reach = [box.width, box.height - SCALE_ROOM].map(
      (room, axis) => Math.min(room - LETTER_ROOM, zoom * extent[axis] + LETTER_ROOM) / 2,
    );
    const look = { font: "600 12px", colour: INK, most: box.width - 8 };
    write(context, panel.title, middle[0], middle[1] - reach[1] - LINE_HEIGHT, look);
    if (!scene.flat) drawLetters(context, middle, reach, camera, panel.axes ?? AXES);
    const length = zoom * (panel.scale ?? 1);
    drawScaleBar(context, middle[0], middle[1] + reach[1] + SCALE_ROOM, box.width / 4, length);
    return { ...panel, ...drawn, box, middle };
  });
}

const cornersOf = (points, { triangles }) =>
  Float32Array.from(
    [...new Set(triangles)].flatMap((point) => [...points.subarray(3 * point, 3 * point + 3)]),
  );

/** Those of a panel's points that need room: of one structure, if its mesh `isPart` of the shape. */
function drawnPoints({ points, mesh }) {
  return mesh.isPart && mesh.parts.length ? cornersOf(points, mesh.parts[0]) : points;
}

/** The `centre` and `envelope` of a scene that shows one `part` of a shape by itself. */
function frameOf(points, part) {
  const envelope = cornersOf(points, part);
  const centre = [0, 1, 2].map((axis) => {
    const own = envelope.filter((_, at) => at % 3 === axis).sort();
    return (own[0] + own.at(-1)) / 2;
  });
  return { centre, envelope };
}

function cleared(canvas, width, height, ratio) {
  Object.assign(canvas, { width: Math.round(width * ratio), height: Math.round(height * ratio) });
  const context = canvas.getContext("2d", IN_MEMORY);
  context.scale(ratio, ratio);
  context.fillStyle = "#fff";
  context.fillRect(0, 0, width, height);
  return context;
}

function drawLetters(context, [x, y], [across, down], [right, up], axes) {
  const look = { font: "600 12px" };
  write(context, directionName(right, axes), x + across - 4, y, { ...look, align: "left" });
  const left = directionName(negated(right), axes);
  write(context, left, x - across + 4, y, { ...look, align: "right" });
  write(context, directionName(up, axes), x, y - down, look);
  write(context, directionName(negated(up), axes), x, y + down, look);
}

function drawScaleBar(context, x, y, longest, zoom) {
  const length = roundLength(Math.min(longest, 110) / zoom);
  const text = `${shown(length)} ${PAGE.unit}`;
  context.font = `12px ${FAMILY}`;
  const left = x - (length * zoom + 6 + context.measureText(text).width) / 2;
  context.fillStyle = INK;
  context.fillRect(left, y - 1, length * zoom, 2);
  write(context, text, left + length * zoom + 6, y, { align: "left" });
}

/** What is at x and y of the panels that `drawScene` returned, in words; or "". */
function describeAt(panels, x, y) {
  const panel = panelAt(panels, x, y);
  if (!panel) return "";
  const landmark = dotAt(panel.spots, x, y, 5);
  if (landmark) return panel.dots.names[landmark.point];
  const found = panel.layers.length
    ? cornerAt(panel.screen, panel.layers, x, y, panel.cut)
    : dotAt(triples(panel.screen), x, y, 12);
  if (!found) return "";
  const { point, layer } = found;
  const { values, scale } = layer?.paint ?? panel.paint;
  const { numbers, numbered = 0 } = panel.mesh;
  const number = numbers?.[point] ?? (point < numbered ? point : null);
  const place = [number !== null && `point ${number}`, layer?.name].filter(Boolean).join(", ");
  return [values && valueText(scale, values[point]), place].filter(Boolean).join(" · ");
}

function panelAt(panels, x, y) {
  return panels.find(
    ({ box }) => x >= box.x && x < box.x + box.width && y >= box.y && y < box.y + box.height,
  );
}

function dotAt(spots, x, y, reach) {
  const gaps = spots.map((spot) => Math.hypot(spot[0] - x, spot[1] - y));
  const point = gaps.reduce((best, gap, at) => (gap < gaps[best] ? at : best), 0);
  return gaps[point] < reach ? { point } : null;
}
