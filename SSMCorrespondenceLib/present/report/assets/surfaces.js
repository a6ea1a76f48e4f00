// Shaded triangles on a plain canvas, through a depth buffer.
//
// WebGL is not used. A browser allows few WebGL views on a page and prints them blank, and many
// hospital desktops lack it. Points here are flat x, y, z: rightwards, downwards, and to the viewer.

const SCRATCH = document.createElement("canvas");
// The lamp is above and left of the eye.
const LAMP = [-0.38, -0.52, 0.76];
const [AMBIENT, FRONTAL, OBLIQUE, INSIDE] = [0.46, 0.24, 0.36, 0.78];

/** The brightness at each point, alike on both faces. */
function brightness(points, triangles) {
  const normals = new Float32Array(points.length);
  for (let at = 0; at < triangles.length; at += 3) {
    const a = 3 * triangles[at];
    const b = 3 * triangles[at + 1];
    const c = 3 * triangles[at + 2];
    for (let axis = 0; axis < 3; axis++) {
      const i = (axis + 1) % 3;
      const j = (axis + 2) % 3;
      const area =
        (points[b + i] - points[a + i]) * (points[c + j] - points[a + j]) -
        (points[b + j] - points[a + j]) * (points[c + i] - points[a + i]);
      normals[a + axis] += area;
      normals[b + axis] += area;
      normals[c + axis] += area;
    }
  }
  const lights = new Float32Array(points.length / 3);
  for (let point = 0; point < lights.length; point++) {
    const x = normals[3 * point];
    const y = normals[3 * point + 1];
    const z = normals[3 * point + 2];
    const length = (z < 0 ? -1 : 1) * (Math.sqrt(x * x + y * y + z * z) || 1);
    const lit = Math.max(0, (x * LAMP[0] + y * LAMP[1] + z * LAMP[2]) / length);
    lights[point] = AMBIENT + (FRONTAL * z) / length + OBLIQUE * lit;
  }
  return lights;
}

/**
 * Draw `layers` of {triangles, paint} on `points` within a `box`, at `ratio` pixels for each unit.
 * Triangles whose area on the screen has the sign `inward` are seen from inside, and are darker.
 * Whatever lies nearer than the depth `cut` is left out.
 * Returns a function that gives the surface's depth at x and y.
 */
function drawSurfaces(context, ratio, box, points, layers, { inward, cut }) {
  const own = points.map((value) => value * ratio);
  let [left, top, right, bottom] = [Infinity, Infinity, -Infinity, -Infinity];
  for (let at = 0; at < own.length; at += 3) {
    ((left = Math.min(left, own[at])), (right = Math.max(right, own[at])));
    ((top = Math.min(top, own[at + 1])), (bottom = Math.max(bottom, own[at + 1])));
  }
  left = Math.floor(Math.max(left, box.x * ratio));
  top = Math.floor(Math.max(top, box.y * ratio));
  const width = Math.ceil(Math.min(right, (box.x + box.width) * ratio)) - left;
  const height = Math.ceil(Math.min(bottom, (box.y + box.height) * ratio)) - top;
  if (!(width > 0 && height > 0)) return () => -Infinity;
  for (let at = 0; at < own.length; at += 3) ((own[at] -= left), (own[at + 1] -= top));
  const image = new ImageData(width, height);
  const depths = new Float32Array(width * height).fill(-Infinity);
  for (const { triangles, paint } of layers) {
    fillTriangles(image, depths, own, triangles, paint, inward, cut * ratio);
  }
  Object.assign(SCRATCH, { width, height }).getContext("2d", IN_MEMORY).putImageData(image, 0, 0);
  context.drawImage(SCRATCH, left / ratio, top / ratio, width / ratio, height / ratio);
  return (x, y) => {
    const [column, row] = [Math.floor(x * ratio - left), Math.floor(y * ratio - top)];
    const isWithin = column >= 0 && column < width && row >= 0 && row < height;
    return isWithin ? depths[row * width + column] / ratio : -Infinity;
  };
}
// Pixels that are made in memory are quickest kept there.
const IN_MEMORY = { willReadFrequently: true };

function fillTriangles({ data, width, height }, depths, points, triangles, paint, inward, cut) {
  const lights = brightness(points, triangles);
  const { tint = BONE, rgb: own, scale, levels } = paint;
  const mixed = [0, 0, 0];
  for (let at = 0; at < triangles.length; at += 3) {
    const a = triangles[at];
    const b = triangles[at + 1];
    const c = triangles[at + 2];
    const ax = points[3 * a];
    const ay = points[3 * a + 1];
    const bx = points[3 * b] - ax;
    const by = points[3 * b + 1] - ay;
    const cx = points[3 * c] - ax;
    const cy = points[3 * c + 1] - ay;
    const area = bx * cy - by * cx;
    if (!area) continue;
    const face = area * inward > 0 ? INSIDE : 1;
    const left = Math.max(0, Math.ceil(ax + Math.min(0, bx, cx) - 0.5));
    const right = Math.min(width - 1, ax + Math.max(0, bx, cx) - 0.5);
    const bottom = Math.min(height - 1, ay + Math.max(0, by, cy) - 0.5);
    for (let y = Math.max(0, Math.ceil(ay + Math.min(0, by, cy) - 0.5)); y <= bottom; y++) {
      for (let x = left; x <= right; x++) {
        const v = ((x + 0.5 - ax) * cy - (y + 0.5 - ay) * cx) / area;
        const w = ((y + 0.5 - ay) * bx - (x + 0.5 - ax) * by) / area;
        const u = 1 - v - w;
        if (u < -1e-5 || v < -1e-5 || w < -1e-5) continue;
        const pixel = y * width + x;
        const depth = u * points[3 * a + 2] + v * points[3 * b + 2] + w * points[3 * c + 2];
        if (depth <= depths[pixel] || depth > cut) continue;
        depths[pixel] = depth;
        let colour = tint;
        if (levels) {
          const level = levelBetween(levels[a], levels[b], levels[c], u, v, w, scale.stepped);
          colour = level >= 0 ? scale.colours[level] : BLANK;
        } else if (own) {
          colour = mixed;
          for (let n = 0; n < 3; n++) {
            mixed[n] = u * own[3 * a + n] + v * own[3 * b + n] + w * own[3 * c + n];
          }
        }
        const light = face * (u * lights[a] + v * lights[b] + w * lights[c]);
        for (let n = 0; n < 3; n++) data[4 * pixel + n] = light * colour[n];
        data[4 * pixel + 3] = 255;
      }
    }
  }
}

/**
 * The level at weights u, v and w on three corners, or -1 if the nearest corner has none. Each
 * point thus keeps its own patch, even where it alone has a value.
 */
function levelBetween(a, b, c, u, v, w, stepped) {
  const nearest = u >= v && u >= w ? a : v >= w ? b : c;
  if (isNaN(nearest)) return -1;
  if (stepped) return nearest;
  const level =
    u * (a >= 0 ? a : nearest) + v * (b >= 0 ? b : nearest) + w * (c >= 0 ? c : nearest);
  return Math.min(LEVELS, Math.max(0, Math.round(level)));
}

/** The nearest corner of the frontmost triangle at x and y, with its layer; or null. */
function cornerAt(points, layers, x, y, cut = Infinity) {
  let found = null;
  for (const layer of layers) {
    const { triangles } = layer;
    for (let at = 0; at < triangles.length; at += 3) {
      const [a, b, c] = [3 * triangles[at], 3 * triangles[at + 1], 3 * triangles[at + 2]];
      const span = (p, q) =>
        (points[p] - x) * (points[q + 1] - y) - (points[p + 1] - y) * (points[q] - x);
      const [u, v, w] = [span(b, c), span(c, a), span(a, b)];
      const area = u + v + w;
      if (!area || u * area < 0 || v * area < 0 || w * area < 0) continue;
      const depth = (u * points[a + 2] + v * points[b + 2] + w * points[c + 2]) / area;
      if (depth > cut || depth <= found?.depth) continue;
      const weights = [u, v, w].map(Math.abs);
      found = { layer, depth, point: triangles[at + weights.indexOf(Math.max(...weights))] };
    }
  }
  return found;
}
