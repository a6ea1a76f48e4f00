// The page's subjects: one at a time with its input and its faults, and all of them in a grid.

const [TILE, TILES_PER_PAGE] = [104, 60];
const [CORRESPONDENCE, LANDMARKS] = [{ name: "Correspondence" }, { name: "Landmarks" }];

function subjectColourings({ colourings, has_points, dot_names }) {
  const own = colourings.map((each, number) => ({ ...each, number }));
  if (dot_names.length) own.push(LANDMARKS);
  return has_points ? [...own, CORRESPONDENCE, outwardColouring("Distance from the mean")] : own;
}

/** The subject's values of a colouring, or null if that is no map. */
function subjectMap({ meshes }, { mesh, offsets, maps }, colouring, structure) {
  if (colouring === CORRESPONDENCE || colouring === LANDMARKS) return null;
  const values = maps[colouring.number] ?? alongNormals(offsets, meshes[mesh].normals);
  const part = meshes[mesh].parts.find(({ name }) => name === structure.name);
  return withSignsOf(part, colouring, values);
}

function subjectPanel(spec, subject, colouring, scale, values) {
  const mesh = spec.meshes[subject.mesh];
  return {
    mesh,
    points: combined(mesh.points, [subject.offsets], [1]),
    paint: values ? painted(scale, values) : { rgb: colouring === CORRESPONDENCE && mesh.colours },
    dots: subject.dots && { points: subject.dots, names: spec.dot_names },
    marks: subject.marks,
    axes: subject.axes,
    scale: subject.scale,
  };
}

function isolated(panel, structure) {
  const isShown = ({ name }) => structure === WHOLE || !name || name === structure.name;
  const parts = panel.mesh.parts.filter(isShown);
  return { ...panel, mesh: { ...panel.mesh, parts, isPart: structure !== WHOLE } };
}

function subjectScene(spec, subject, colouring, structure, isCut) {
  const values = subjectMap(spec, subject, colouring, structure);
  const { input } = subject;
  const misses = { ...outwardColouring(), ends: ["inside", "outside"], ...input?.colouring };
  const scale = values
    ? colourScale(colouring, [values])
    : input && colourScale(misses, [input.distances]);
  const alone = (panel) => isolated(panel, structure);
  const own = alone(subjectPanel(spec, subject, colouring, scale, values));
  own.marks = marksOn(structure, colouring, own.marks);
  const drawn = own.mesh.parts.length ? "mesh" : "points";
  const simplified = subject.mesh ? ", simplified" : "";
  const panels = [
    { ...own, title: `${spec.has_points ? `Its ${drawn}` : "Its map"}${simplified}` },
  ];
  if (input) {
    const paint = values ? {} : painted(scale, input.distances);
    const title = values ? "Input" : `Input, by distance from its ${drawn}`;
    panels[0].ghost = alone(input);
    panels.unshift(alone({ ...own, ...input, title, paint, dots: null }));
  }
  if (colouring === CORRESPONDENCE) {
    const [mesh] = spec.meshes;
    const title = isMirroring(subject.axes ?? AXES) ? "The mean, mirrored" : "The mean";
    const axes = subject.axes && isMirroring(subject.axes) ? mirrored(AXES) : AXES;
    panels.push(alone({ title, mesh, axes, points: mesh.points, paint: { rgb: mesh.colours } }));
  } else if (own.mesh.parts.length) {
    panels.at(-1).paired = true;
    panels.push({ ...own, title: "From the opposite side", behind: true, paired: true });
  }
  for (const panel of isCut ? panels : []) {
    panel.cutAt = subject.marks[0]?.position ?? [0, 0, 0];
    if (panel.ghost) panel.ghost = { ...panel.ghost, cutAt: panel.cutAt };
  }
  const part = structure !== WHOLE && structure.name;
  const title = [subject.name, colouring.name, part, isCut && "cut open"]
    .filter(Boolean)
    .join(" · ");
  const { centre } = part ? frameOf(spec.meshes[0].points, structure) : subject;
  return { title, panels, scale, flat: spec.flat, centre };
}

function drawSubject(figure, body, spec) {
  const { subjects, flat, meshes } = spec;
  const colourings = subjectColourings(spec);
  let [subject, colouring] = [subjects[0], colourings[0]];
  const actions = figure.querySelector(".actions");
  const step = (by) => show(subjects.at((subjects.indexOf(subject) + by) % subjects.length));
  if (subjects.length > 1) {
    addButton(actions, "Previous", () => step(-1));
    addButton(actions, "Next", () => step(1));
  }
  addMenu(actions, "Colour by", colourings, (chosen) => ((colouring = chosen), viewer.redraw()));
  const isolate = (chosen) => ((structure = chosen), viewer.redraw());
  let structure = addStructureMenu(actions, meshes[0], spec.alone, isolate);
  const isCut = () => cutting.ariaPressed === "true";
  const cutting = addButton(actions, "Cut open", () => {
    cutting.ariaPressed = !isCut();
    viewer.redraw();
  });
  cutting.hidden = !meshes[0].parts.length;
  const about = add(body, "div", { className: "about", ariaLive: "polite" });
  const home = flat ? AXES : cameraOf(...spec.view);
  const sceneOf = () => subjectScene(spec, subject, colouring, structure, isCut());
  const viewer = addViewer(figure, body, home, flat, sceneOf);

  function show(chosen) {
    subject = chosen;
    about.replaceChildren();
    const heading = add(about, "h4", { textContent: `${subject.name} ` });
    for (const { text, tone } of subject.badges) {
      add(heading, "span", { className: `badge ${tone}`, textContent: text });
    }
    for (const textContent of subject.reasons)
      add(about, "p", { className: "reason", textContent });
    for (const textContent of subject.notes) add(about, "p", { textContent });
    const { points, mesh } = subject.input ?? subjectPanel(spec, subject, CORRESPONDENCE);
    const clear = flat ? home : facing(home, subject.marks[0], points, mesh.parts);
    const camera = clear ?? home;
    cutting.ariaPressed = !clear;
    // The mirror that made it like the others is undone, so that it is seen as the side that it is.
    viewer.start(isMirroring(subject.axes ?? AXES) ? mirrored(camera) : camera);
  }
  const byName = new Map(subjects.map((each) => [each.name, each]));
  linkSubjects(figure, byName.keys(), (name) => show(byName.get(name)));
  show(subject);
  viewer.draw();
}

function drawGrid(figure, body, { poses }) {
  const spec = specOf(document.querySelector("figure.subject"));
  const { subjects, flat } = spec;
  const colourings = subjectColourings(spec);
  const home = flat ? AXES : cameraOf(...spec.view);
  const pages = Array.from({ length: Math.ceil(subjects.length / TILES_PER_PAGE) }, (_, at) => {
    const own = subjects.slice(at * TILES_PER_PAGE, (at + 1) * TILES_PER_PAGE);
    const first = at * TILES_PER_PAGE;
    return { name: `${first + 1} to ${first + own.length} of ${subjects.length}`, own };
  });
  let [page, colouring, pose, camera] = [pages[0], colourings[0], poses[0], home];
  let [canvases, dragging, scale] = [[], false, null];
  const tiles = add(body, "div", { className: "tiles" });
  const key = add(body, "canvas", { className: "key" });

  function draw() {
    const maps = page.own.map((subject) => subjectMap(spec, subject, colouring, structure));
    scale = maps[0] && colourScale(colouring, maps);
    const panels = page.own.map((subject, at) =>
      isolated(subjectPanel(spec, subject, colouring, scale, maps[at]), structure),
    );
    const cameras = page.own.map(({ turn }) => (pose?.own ? product(camera, turn) : camera));
    const centre =
      structure === WHOLE ? [0, 0, 0] : frameOf(spec.meshes[0].points, structure).centre;
    const sizes = panels.map((panel, at) =>
      Math.max(...extentOf([drawnPoints(panel)], [cameras[at]], centre)),
    );
    // All have one scale, but a subject that is far larger does not shrink the rest to dots.
    const usual = [...sizes].sort((a, b) => a - b)[Math.floor(0.9 * (sizes.length - 1))];
    const ratio = dragging ? 1 : screenRatio();
    const box = { x: 0, y: 0, width: TILE, height: TILE };
    panels.forEach((panel, at) => {
      const zoom = (0.94 * TILE) / Math.max(usual, sizes[at] / 1.05);
      const place = { camera: cameras[at], centre, zoom, x: TILE / 2, y: TILE / 2 };
      drawPanel(cleared(canvases[at], TILE, TILE, ratio), ratio, box, panel, place, true);
    });
    drawKey();
  }
  function drawKey() {
    const width = body.clientWidth;
    const { height } = legendOf(cleared(key, 1, 1, 1), width, scale);
    Object.assign(key.style, { width: `${width}px`, height: `${height}px` });
    legendOf(cleared(key, width, height || 1, screenRatio()), width, scale).draw(0);
  }
  const redraw = oncePerFrame(draw);
  function fill() {
    tiles.replaceChildren();
    canvases = page.own.map(({ name, badges }) => {
      const isFlagged = badges.some(({ tone }) => tone === "warning");
      const tile = addButton(tiles, "", () => openSubject(name), { title: name });
      tile.classList.toggle("flagged", isFlagged);
      const canvas = add(tile, "canvas");
      add(tile, "span", { textContent: name });
      return canvas;
    });
    draw();
  }

  const actions = figure.querySelector(".actions");
  const menu = (label, options, choose) =>
    addMenu(actions, label, options, choose, { printed: true });
  menu("Subjects", pages, (chosen) => ((page = chosen), fill()));
  menu("Colour by", colourings, (chosen) => ((colouring = chosen), redraw()));
  const isolate = (chosen) => ((structure = chosen), redraw());
  let structure = addStructureMenu(actions, spec.meshes[0], spec.alone, isolate, { printed: true });
  menu("Pose", poses, (chosen) => ((pose = chosen), redraw()));
  if (!flat) {
    addViewMenu(actions, flat, (chosen) => ((camera = chosen ?? home), redraw()));
    const turn = (across, down) => {
      camera = turned(camera, across * RADIANS_PER_PIXEL, down * RADIANS_PER_PIXEL);
      dragging = true;
      redraw();
    };
    onDrag(tiles, turn, () => ((dragging = false), redraw()));
  }
  fill();
  // The tiles stay as they are. A PDF viewer drops those past 40 on a sheet if they are redrawn.
  keepFitted(body, drawKey);
}
