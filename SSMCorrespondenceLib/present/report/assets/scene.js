// A picture of shapes: panels at one scale, with a title, a legend, letters and scale bars.
// The screen, the printed page and a saved figure are all drawn by `drawScene`.
//
// A panel has flat `points`, a `mesh` of {parts, lines}, and the `paint` of each part or of all.
// It may have a `title`; `marks` to ring; named `dots`; `strokes`; a pale `ghost` panel behind it;
// its own `axes`; the `scale` by which it was enlarged; and may be seen from `behind`.

const [LINE_HEIGHT, LETTER_ROOM, SCALE_ROOM] = [18, 22, 16];
// So few points with a value are each ringed, since they could be small or out of sight.
const MOST_RINGED = 12;
// What lies this share of a panel's size beneath the surface is still taken to be on it.
const SKIN = 0.03;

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

  const clouds = [scene.envelope ?? [], ...panels.map(({ points }) => points)];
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
    return { ...panel, ...drawn, box };
  });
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

/** One shape within a `box`. A `small` one has finer lines, and no names. */
function drawPanel(context, ratio, box, panel, place, small = false) {
  context.save();
  context.beginPath();
  context.rect(box.x, box.y, box.width, box.height);
  context.clip();
  if (panel.ghost) {
    context.globalAlpha = 0.3;
    drawPanel(context, ratio, box, { ...panel.ghost, paint: { tint: BLANK }, bare: true }, place);
    context.globalAlpha = 1;
  }
  const screen = project(panel.points, place);
  const { parts, lines, unwound } = panel.mesh;
  const layers = parts.map((part) => ({ ...part, paint: part.paint ?? panel.paint }));
  let depthAt = () => -Infinity;
  if (layers.length) {
    const inward = unwound ? 0 : isMirroring(place.camera) ? -1 : 1;
    depthAt = drawSurfaces(context, ratio, box, screen, layers, inward);
  } else drawCurve(context, screen, lines, panel, small);
  const skin = SKIN * Math.min(box.width, box.height);
  const isSeen = ([x, y, z]) => z > depthAt(x, y) - skin;
  const each = (points) => triples(project(points, place));
  for (const { points, colour } of panel.strokes ?? []) {
    drawStroke(context, each(points), colour, isSeen);
  }
  each(panel.dots?.points ?? []).forEach((spot, at) => {
    if (small && !isSeen(spot)) return;
    context.globalAlpha = isSeen(spot) ? 1 : 0.3;
    drawDisc(context, spot, small ? 1.5 : 3, INK, "#fff");
    const name = !small && (isSeen(spot) || panel.dots.names.length <= MOST_RINGED);
    if (name) write(context, panel.dots.names[at], spot[0], spot[1] - 10, { colour: INK });
    context.globalAlpha = 1;
  });
  for (const point of small || !layers.length ? [] : fewWithValues(panel.paint)) {
    const spot = screen.subarray(3 * point, 3 * point + 3);
    drawRing(context, spot, 6, isSeen(spot));
  }
  const labels = [];
  for (const { position, label } of panel.marks ?? []) {
    const [spot] = each(position);
    drawRing(context, spot, small ? 6 : 12, isSeen(spot));
    if (small || (!isSeen(spot) && panel.paired)) continue;
    const text = isSeen(spot) ? label : `${label} (out of sight)`;
    context.font = `600 12px ${FAMILY}`;
    const half = Math.min(context.measureText(text).width, box.width - 8) / 2;
    const x = Math.min(Math.max(spot[0], box.x + half + 4), box.x + box.width - half - 4);
    let y = spot[1] + (spot[1] < box.y + 50 ? 24 : -22);
    while (labels.some((other) => Math.abs(other - y) < 14)) y += 14;
    labels.push(y);
    write(context, text, x, y, { font: "600 12px", colour: INK, most: 2 * half });
  }
  context.restore();
  return { screen, layers };
}

function triples(flat) {
  return Array.from({ length: flat.length / 3 }, (_, at) => flat.subarray(3 * at, 3 * at + 3));
}

function fewWithValues({ values, scale }) {
  if (!values || !scale.blanks) return [];
  const known = [...values.keys()].filter((point) => !isNaN(values[point]));
  return known.length <= MOST_RINGED && 4 * known.length < values.length ? known : [];
}

/** An outline or bare points. The line alone is drawn if its points would merge. */
function drawCurve(context, screen, lines, { paint, bare }, small) {
  const spots = triples(screen);
  const isFine = lines.length > 0 && (bare || small || spots.length > 400);
  Object.assign(context, { lineCap: "round", lineWidth: isFine ? 2.5 : 1.2, strokeStyle: INK });
  for (let at = 0; at < lines.length; at += 2) {
    if (isFine) context.strokeStyle = css(lineColour(paint, lines[at]));
    drawLine(context, spots[lines[at]], spots[lines[at + 1]]);
  }
  if (isFine) return;
  const radius = small ? 1.8 : spots.length > 200 ? 2.6 : 3.6;
  for (const point of [...spots.keys()].sort((a, b) => spots[a][2] - spots[b][2])) {
    drawDisc(context, spots[point], radius, css(pointColour(paint, point)), QUIET);
  }
}

/** A little darker than the point, since the middle of a scale is as white as the paper. */
const lineColour = (paint, point) => Array.from(pointColour(paint, point), (own) => 0.88 * own);

/** A line that NaN breaks. It is paler where it runs beneath the surface. */
function drawStroke(context, spots, colour, isSeen) {
  const pieces = Math.ceil(60 / spots.length);
  Object.assign(context, { strokeStyle: css(colour), lineWidth: 2.5, lineCap: "butt" });
  spots.slice(1).forEach((end, at) => {
    const between = (share) => spots[at].map((own, axis) => own + share * (end[axis] - own));
    for (let piece = 0; piece < pieces && !isNaN(end[0] + spots[at][0]); piece++) {
      context.globalAlpha = isSeen(between((piece + 0.5) / pieces)) ? 1 : 0.5;
      drawLine(context, between(piece / pieces), between((piece + 1) / pieces));
    }
  });
  context.globalAlpha = 1;
}

function drawLine(context, start, end) {
  context.beginPath();
  context.moveTo(start[0], start[1]);
  context.lineTo(end[0], end[1]);
  context.stroke();
}

function drawDisc(context, [x, y], radius, fillStyle, strokeStyle, lineWidth = 0.7) {
  Object.assign(context, { fillStyle, strokeStyle, lineWidth });
  context.beginPath();
  context.arc(x, y, radius, 0, 2 * Math.PI);
  context.fill();
  context.stroke();
}

/** It is dashed if the place is behind the surface. */
function drawRing(context, spot, radius, isSeen) {
  if (isSeen) drawDisc(context, spot, radius, "transparent", "#fff", 4);
  context.setLineDash(isSeen ? [] : [3, 3]);
  drawDisc(context, spot, radius, "transparent", INK, isSeen ? 1.8 : 1);
  context.setLineDash([]);
}

/** What is at x and y of the panels that `drawScene` returned, in words; or "". */
function describeAt(panels, x, y) {
  const within = ({ box }) =>
    x >= box.x && x < box.x + box.width && y >= box.y && y < box.y + box.height;
  const panel = panels.find(within);
  if (!panel) return "";
  const found = panel.layers.length
    ? cornerAt(panel.screen, panel.layers, x, y)
    : dotAt(panel.screen, x, y);
  if (!found) return "";
  const { point, layer } = found;
  const { values, scale } = layer?.paint ?? panel.paint;
  const { numbers, numbered = 0 } = panel.mesh;
  const number = numbers?.[point] ?? (point < numbered ? point : null);
  const place = [number !== null && `point ${number}`, layer?.name].filter(Boolean).join(", ");
  return [values && valueText(scale, values[point]), place].filter(Boolean).join(" · ");
}

function dotAt(screen, x, y) {
  const gaps = triples(screen).map((spot) => Math.hypot(spot[0] - x, spot[1] - y));
  const point = gaps.reduce((best, gap, at) => (gap < gaps[best] ? at : best), 0);
  return gaps[point] < 12 ? { point } : null;
}
