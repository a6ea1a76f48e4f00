// One shape with its marks, as a panel of a scene or a tile of a grid.
//
// A panel has flat `points`, a `mesh` of {parts, lines}, and the `paint` of each part or of all.
// It may have a `title`; `marks` to ring; named `dots`; `strokes`; a pale `ghost` panel behind it;
// its own `axes`; the `scale` by which it was enlarged; and may be seen from `behind`, or opened
// up to a place `cutAt`.

// So few points with a value are each ringed, since they could be small or out of sight.
const MOST_RINGED = 12;
// What lies this share of a panel's size beneath the surface is still taken to be on it.
const SKIN = 0.03;
const AROUND = [-2, 0, 2].flatMap((dx) => [-2, 0, 2].map((dy) => [dx, dy]));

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
  const skin = SKIN * Math.min(box.width, box.height);
  const cut = panel.cutAt ? project(panel.cutAt, place)[2] + skin : Infinity;
  let depthAt = () => -Infinity;
  if (layers.length) {
    const inward = unwound ? 0 : isMirroring(place.camera) ? -1 : 1;
    depthAt = drawSurfaces(context, ratio, box, screen, layers, { inward, cut });
  } else drawCurve(context, screen, lines, panel, small);
  // At a shape's edge the depth changes quickly, so the pixels around a place count too.
  const isSeen = ([x, y, z]) => AROUND.some(([dx, dy]) => z > depthAt(x + dx, y + dy) - skin);
  const each = (points) => triples(project(points, place));
  for (const { points, colour } of panel.strokes ?? []) {
    drawStroke(context, each(points), colour, isSeen);
  }
  const dots = each(panel.dots?.points ?? []);
  drawDots(context, dots, small ? [] : panel.dots?.names, isSeen);
  for (const point of small || !layers.length ? [] : fewWithValues(panel.paint)) {
    const spot = screen.subarray(3 * point, 3 * point + 3);
    drawRing(context, spot, 6, isSeen(spot));
  }
  const taken = [];
  for (const { position, normal, label } of panel.marks ?? []) {
    const [spot] = each(position);
    drawRing(context, spot, small ? 6 : 12, isSeen(spot));
    // Of two opposite panels, the one that shows the place names it, or else the one that it faces.
    const isForOther = () =>
      dot(normal, place.camera[2]) < 0 ||
      isInSight(opposite(place.camera), position, panel.points, layers);
    if (small || (!isSeen(spot) && panel.paired && isForOther())) continue;
    drawLabel(context, box, spot, isSeen(spot) ? label : `${label} (out of sight)`, taken);
  }
  context.restore();
  return { screen, layers, spots: dots, cut };
}

/** Landmarks. A name is left out where it would cover another, until the shape is enlarged. */
function drawDots(context, spots, names, isSeen) {
  const taken = [];
  context.font = `12px ${FAMILY}`;
  for (const at of [...spots.keys()].sort((a, b) => isSeen(spots[b]) - isSeen(spots[a]))) {
    const [x, y] = spots[at];
    const seen = isSeen(spots[at]);
    context.globalAlpha = seen ? 1 : names.length ? 0.35 : 0;
    drawDisc(context, spots[at], names.length ? 3 : 1.5, INK, "#fff");
    if (!names.length || (!seen && names.length > MOST_RINGED)) continue;
    const half = context.measureText(names[at]).width / 2 + 2;
    const covers = (other) =>
      Math.abs(other.x - x) < other.half + half && Math.abs(other.y - y) < 13;
    if (taken.some(covers)) continue;
    taken.push({ x, y, half });
    write(context, names[at], x, y - 10, { colour: INK });
  }
  context.globalAlpha = 1;
}

/** The label of a ring, within the `box`, and at a height that is not yet `taken`. */
function drawLabel(context, box, spot, text, taken) {
  context.font = `600 12px ${FAMILY}`;
  const half = Math.min(context.measureText(text).width, box.width - 8) / 2;
  const x = Math.min(Math.max(spot[0], box.x + half + 4), box.x + box.width - half - 4);
  let y = spot[1] + (spot[1] < box.y + 50 ? 24 : -22);
  while (taken.some((other) => Math.abs(other - y) < 14)) y += 14;
  taken.push(y);
  write(context, text, x, y, { font: "600 12px", colour: INK, most: 2 * half });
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
