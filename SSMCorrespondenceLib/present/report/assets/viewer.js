// A canvas on which the reader turns a scene, reads its values and saves it.

const RADIANS_PER_PIXEL = 0.009;
const SAVED_RATIO = 3;
// Twice the pixels smooth the edges on an ordinary screen, and are sharp on paper.
const screenRatio = () => Math.max(2, devicePixelRatio);

/** Report each move of a drag on `element`, wherever the pointer goes, and then its end. */
function onDrag(element, move, end) {
  let last = null;
  let dragged = false;
  element.addEventListener("pointerdown", (event) => {
    if (!event.button) [last, dragged] = [event, false];
  });
  addEventListener("pointermove", (event) => {
    if (!last) return;
    const [across, down] = [event.clientX - last.clientX, event.clientY - last.clientY];
    // A click often moves a pixel or two.
    if (!dragged && Math.hypot(across, down) < 4) return;
    element.setPointerCapture(event.pointerId);
    [last, dragged] = [event, true];
    move(across, down, event);
  });
  for (const type of ["pointerup", "pointercancel"]) {
    addEventListener(type, () => {
      if (last && dragged) end();
      last = null;
    });
  }
}

/** A menu that turns to the first view, a `further` or a standard one. A flat shape has a button. */
function addViewMenu(actions, flat, turnTo, further = []) {
  if (flat) return addButton(actions, "Reset view", () => turnTo(null));
  const options = [{ name: "View…" }, { name: "As at first" }, ...further, ...STANDARD_VIEWS];
  const menu = addMenu(actions, "View", options, ({ camera }) => {
    menu.selectedIndex = 0;
    turnTo(camera);
  });
}

/**
 * Show in `parent` the scene that `sceneOf` gives, which may ask for a `height`.
 * Returns `draw`, `redraw` for the next frame, `start` for another first camera, and `save`.
 */
function addViewer(figure, parent, home, flat, sceneOf, furtherViews = []) {
  const frame = add(parent, "div", { className: "plot" });
  const canvas = add(frame, "canvas", { tabIndex: 0, role: "img" });
  const tip = add(frame, "div", { className: "tip", hidden: true });
  const view = { home, camera: home, zoom: 1, pan: [0, 0] };
  let [panels, dragging] = [[], false];

  function draw() {
    const scene = sceneOf();
    frame.style.height = scene.height ? `${scene.height}px` : "";
    canvas.ariaLabel = scene.title || "Shape";
    const ratio = dragging ? 1 : screenRatio();
    panels = drawScene(canvas, frame.clientWidth, frame.clientHeight, ratio, scene, view);
    tip.hidden = true;
  }
  const redraw = oncePerFrame(draw);
  function turnTo(camera) {
    // A subject that is shown as its own side stays so.
    const own = camera && isMirroring(view.home) ? mirrored(camera) : camera;
    Object.assign(view, { camera: own ?? view.home, zoom: 1, pan: [0, 0] });
    redraw();
  }
  function move(across, down, { shiftKey }) {
    if (flat || shiftKey) view.pan = [view.pan[0] + across, view.pan[1] + down];
    else view.camera = turned(view.camera, across * RADIANS_PER_PIXEL, down * RADIANS_PER_PIXEL);
    redraw();
  }
  /** The place at x and y stays where it is, or else the middle. */
  function enlarge(factor, x, y) {
    const zoom = Math.min(Math.max(view.zoom * factor, 0.5), 30);
    const panel = panelAt(panels, x, y);
    const fixed = panel
      ? [(panel.behind ? -1 : 1) * (x - panel.middle[0]), y - panel.middle[1]]
      : [0, 0];
    const pan = view.pan.map(
      (shift, axis) => fixed[axis] + ((shift - fixed[axis]) * zoom) / view.zoom,
    );
    Object.assign(view, { zoom, pan });
    redraw();
  }
  function save(scene, width = frame.clientWidth, height = frame.clientHeight) {
    const picture = document.createElement("canvas");
    drawScene(picture, width, height, SAVED_RATIO, scene, view);
    const download = `${fileName(figure, scene.name ?? scene.title)}.png`;
    Object.assign(document.createElement("a"), { href: picture.toDataURL(), download }).click();
  }

  onDrag(
    canvas,
    (...step) => ((dragging = true), move(...step)),
    () => ((dragging = false), redraw()),
  );
  canvas.addEventListener("wheel", (event) => {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    const steps = Math.min(Math.max(-event.deltaY / 100, -0.2), 0.2);
    enlarge(Math.exp(steps), event.offsetX, event.offsetY);
  });
  canvas.addEventListener("dblclick", ({ offsetX, offsetY }) => enlarge(2, offsetX, offsetY));
  canvas.addEventListener("keydown", (event) => {
    const step = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
    const factor = { "+": 1.25, "=": 1.25, "-": 0.8 }[event.key];
    if (event.ctrlKey || event.metaKey || event.altKey || !(factor || step[event.key])) return;
    event.preventDefault();
    if (factor) enlarge(factor);
    else move(20 * step[event.key][0], 20 * step[event.key][1], event);
  });
  canvas.addEventListener("pointermove", ({ offsetX: x, offsetY: y }) => {
    tip.textContent = dragging ? "" : describeAt(panels, x, y);
    tip.hidden = !tip.textContent;
    tip.style.left = `${Math.max(0, Math.min(x + 14, frame.clientWidth - tip.offsetWidth))}px`;
    tip.style.top = `${y + 16}px`;
  });
  canvas.addEventListener("pointerleave", () => (tip.hidden = true));
  const actions = figure.querySelector(".actions");
  addViewMenu(actions, flat, turnTo, furtherViews);
  addButton(actions, "Save figure", () => save(sceneOf()));
  keepFitted(frame, draw);
  return { draw, redraw, save, start: (camera) => ((view.home = camera), turnTo(null)) };
}
