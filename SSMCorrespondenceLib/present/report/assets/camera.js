// A camera is three unit vectors in LPS: the screen's right, its up, and towards the viewer.
// Projection is parallel, so that one scale bar holds at every depth.

const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
const negated = (vector) => vector.map((value) => -value);
const cross = ([a, b, c], [x, y, z]) => [b * z - c * y, c * x - a * z, a * y - b * x];
const cameraOf = (right, up) => [right, up, cross(right, up)];
const opposite = ([right, up, towards]) => [negated(right), up, negated(towards)];
const mirrored = ([right, up, towards]) => [negated(right), up, towards];
const isMirroring = ([right, up, towards]) => dot(cross(right, up), towards) < 0;

/** The rows of `first`, taken as weights on the rows of `second`. */
function product(first, second) {
  const column = (axis) => second.map((row) => row[axis]);
  return first.map((row) => [0, 1, 2].map((axis) => dot(row, column(axis))));
}

const AXES = cameraOf([1, 0, 0], [0, 1, 0]);
const STANDARD_VIEWS = [
  ["the front", "−y", [1, 0, 0], [0, 0, 1]],
  ["behind", "+y", [-1, 0, 0], [0, 0, 1]],
  ["the left", "+x", [0, 1, 0], [0, 0, 1]],
  ["the right", "−x", [0, -1, 0], [0, 0, 1]],
  ["above", "+z", [-1, 0, 0], [0, -1, 0]],
  ["below", "−z", [1, 0, 0], [0, -1, 0]],
].map(([anatomical, plain, right, up]) => ({
  name: `From ${PAGE.is_patient ? anatomical : plain}`,
  camera: cameraOf(right, up),
}));
// A place is in plain view if the cosine between its normal and the line of sight is above this.
const IN_VIEW = 0.4;

// From the corners of a cube, for a place in a hollow.
const OBLIQUE_CAMERAS = [1, 3, 5, 7].flatMap((eighths) =>
  [-0.6, 0.6].map((down) => turned(STANDARD_VIEWS[0].camera, (eighths * Math.PI) / 4, down)),
);

/** The `home` camera if it shows a `mark` on a surface, or else another that does, if any. */
function facing(home, mark, points, layers) {
  if (!mark) return home;
  const squareness = (camera) => dot(camera[2], mark.normal);
  const ranked = (cameras) => [...cameras].sort((a, b) => squareness(b) - squareness(a));
  const standard = ranked(STANDARD_VIEWS.map(({ camera }) => camera));
  const usual = [home, opposite(home)].filter((camera) => squareness(camera) > IN_VIEW);
  const tried = [...usual, ...standard, ...ranked(OBLIQUE_CAMERAS)];
  return tried.find((camera) => isInSight(camera, mark.position, points, layers));
}

/** Whether no part of a surface lies between a `place` on it and the camera. */
function isInSight(camera, place, points, layers) {
  const skin = SKIN * Math.max(...extentOf([points], [camera], [0, 0, 0]));
  const seen = project(points, { camera, centre: place, zoom: 1, x: 0, y: 0 });
  return !(cornerAt(seen, layers, 0, 0)?.depth > skin);
}

/** The camera after the shape is dragged by these radians, rightwards and downwards. */
function turned(camera, across, down) {
  const [cos, sin] = [Math.cos, Math.sin];
  const yaw = cameraOf([cos(across), 0, sin(across)], [0, 1, 0]);
  return product(cameraOf([1, 0, 0], [0, cos(down), -sin(down)]), product(yaw, camera));
}

/** Flat points on the screen, where `centre` lands on x and y, and a unit is `zoom` long. */
function project(points, { camera: [right, up, towards], centre, zoom, x, y }) {
  const screen = new Float32Array(points.length);
  const offset = [0, 0, 0];
  for (let at = 0; at < points.length; at += 3) {
    for (let axis = 0; axis < 3; axis++) offset[axis] = points[at + axis] - centre[axis];
    screen[at] = x + zoom * dot(offset, right);
    screen[at + 1] = y - zoom * dot(offset, up);
    screen[at + 2] = zoom * dot(offset, towards);
  }
  return screen;
}

/** The width and height about `centre` that hold several arrays of points, for each camera. */
function extentOf(clouds, cameras, centre) {
  let [width, height] = [1e-30, 1e-30];
  for (const camera of cameras) {
    for (const cloud of clouds) {
      const seen = project(cloud, { camera, centre, zoom: 2, x: 0, y: 0 });
      for (let at = 0; at < seen.length; at += 3) {
        if (Math.abs(seen[at]) > width) width = Math.abs(seen[at]);
        if (Math.abs(seen[at + 1]) > height) height = Math.abs(seen[at + 1]);
      }
    }
  }
  return [width, height];
}

// An oblique direction is also named after any further axis that has this much of it.
const OBLIQUE_SHARE = 0.38;

/** The letters of a direction, such as "A" or "AL". `axes` are the shape's own x, y and z. */
function directionName(direction, axes) {
  const names = PAGE.is_patient ? ["RL", "AP", "IS"] : [..."xyz"].map((a) => [`−${a}`, `+${a}`]);
  return axes
    .map((axis, at) => [dot(axis, direction), names[at]])
    .filter(([share]) => Math.abs(share) > OBLIQUE_SHARE)
    .sort(([a], [b]) => Math.abs(b) - Math.abs(a))
    .map(([share, ends]) => ends[+(share > 0)])
    .join("");
}
