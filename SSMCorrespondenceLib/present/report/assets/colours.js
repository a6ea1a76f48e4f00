// From a map's values to colours, and the legend that explains them.

const rgb = (hex) => [1, 3, 5].map((at) => parseInt(hex.slice(at, at + 2), 16));
const css = (colour) => `rgb(${Array.from(colour, Math.round)})`;

const [BLANK, BONE] = [rgb("#aeb6c0"), rgb("#e6dfd0")];
const PALETTE = PAGE.palette.map(rgb);
const LEVELS = 255;
const SIGNED = ramp("#1a5fa8", "#74add6", "#f7f4ee", "#ee9470", "#b5202e");
const RISING = ramp("#f7f4ee", "#f5c366", "#d9582b", "#6e1030");
// It starts at a clear colour, since the lowest value is already significant.
const EVIDENCE = ramp("#f9d04f", "#e0662b", "#6e1030");

function ramp(...hexes) {
  const stops = hexes.map(rgb);
  return Array.from({ length: LEVELS + 1 }, (_, level) => {
    const place = (level / LEVELS) * (stops.length - 1);
    const at = Math.min(Math.floor(place), stops.length - 2);
    return stops[at].map((own, channel) => own + (place - at) * (stops[at + 1][channel] - own));
  });
}

/** Beyond the palette, hues follow the golden angle, so that neighbours in a list differ. */
function classColour(number) {
  const wave = (phase) => 150 + 85 * Math.cos(2.4 * number + (2 * Math.PI * phase) / 3);
  return PALETTE[number] ?? [0, 1, 2].map(wave);
}

/** The scale of a colouring. It spans its `limits` and every value of `maps`, so none is cut off. */
function colourScale(colouring, maps) {
  let [low, high] = colouring.limits ?? [0, 0];
  let [known, blanks] = [0, 0];
  for (const values of maps) {
    for (const value of values) {
      if (isNaN(value)) blanks++;
      else ((low = Math.min(low, value)), (high = Math.max(high, value)), known++);
    }
  }
  const scale = { ...colouring, known, blanks };
  if (colouring.classes?.length) {
    const colours = colouring.classes.map((_, number) => classColour(number));
    return { ...scale, colours, stepped: true, level: Math.round };
  }
  if (colouring.signed) [low, high] = [-1, 1].map((sign) => sign * (Math.max(-low, high) || 1));
  if (high === low) high = low + 1;
  const colours = colouring.is_p ? EVIDENCE : colouring.signed ? SIGNED : RISING;
  return {
    ...scale,
    low,
    high,
    colours,
    level: (value) => (LEVELS * (value - low)) / (high - low),
  };
}

/** What `fillTriangles` and `pointColour` need of a map. */
function painted(scale, values) {
  return { scale, values, levels: Float32Array.from(values, scale.level) };
}

function pointColour({ tint = BONE, rgb: own, scale, levels }, point) {
  if (own) return own.subarray(3 * point, 3 * point + 3);
  return levels ? (scale.colours[Math.round(levels[point])] ?? BLANK) : tint;
}

function valueText({ classes, is_p, signed, unit, blank }, value) {
  if (isNaN(value)) return blank;
  if (classes?.length) return classes[Math.round(value)];
  if (is_p) return `${unit} = ${shown(10 ** -value, { digits: 2 })}`;
  return `${shown(value, { signed })} ${unit}`.trim();
}

/** Round values on a scale, each with its text. Those of p-values start at the threshold. */
function ticks({ low, high, is_p, signed }) {
  if (is_p) {
    const every = Math.ceil((high - low) / 4);
    const powers = [2, 3, 4, 5, 6].filter((power) => power <= high + 1e-3 && power % every === 0);
    return [low, ...powers].map((value) => [value, shown(10 ** -value)]);
  }
  const step = roundLength((high - low) / 3);
  const [first, last] = [Math.ceil(low / step - 1e-6), Math.floor(high / step + 1e-6)];
  const every = last - first > 6 ? 2 : 1;
  return Array.from({ length: last - first + 1 }, (_, at) => first + at)
    .filter((count) => count % every === 0)
    .map((count) => [count * step, shown(count * step, { signed, digits: 6 })]);
}

const [BAR_HEIGHT, KEY_HEIGHT, MOST_KEYS] = [46, 20, 16];

/** The `height` of a legend that is `width` wide, and a function that draws it from a `top`. */
function legendOf(context, width, scale, keys = []) {
  const hasBar = scale?.known > 0 && !scale.stepped;
  if (scale?.stepped && scale.classes.length <= MOST_KEYS) {
    keys = [...scale.classes.map((name, at) => [name, scale.colours[at]]), ...keys];
  }
  if (scale?.blanks) {
    keys = [...keys, [scale.known ? scale.blank : `${scale.blank}: every point`, BLANK]];
  }
  context.font = `12px ${FAMILY}`;
  const room = ([name]) => Math.min(context.measureText(name).width + 34, width);
  const rows = inRows(keys, room, width);
  const draw = (top) => {
    if (hasBar) drawColourBar(context, width, top, scale);
    rows.forEach((row, number) => {
      const y = top + hasBar * BAR_HEIGHT + (number + 0.5) * KEY_HEIGHT;
      let x = (width - row.reduce((sum, key) => sum + room(key), -16)) / 2;
      for (const key of row) {
        context.fillStyle = css(key[1]);
        context.fillRect(x, y - 6, 12, 12);
        write(context, key[0], x + 18, y, { align: "left", most: width - 34 });
        x += room(key);
      }
    });
  };
  return { height: hasBar * BAR_HEIGHT + rows.length * KEY_HEIGHT, draw };
}

function drawColourBar(context, width, top, scale) {
  const length = Math.min(320, width - 60);
  const left = (width - length) / 2;
  const gradient = context.createLinearGradient(left, 0, left + length, 0);
  scale.colours.forEach((colour, level) => gradient.addColorStop(level / LEVELS, css(colour)));
  context.fillStyle = gradient;
  context.fillRect(left, top + 17, length, 10);
  for (const [value, text] of ticks(scale)) {
    const x = left + (scale.level(value) / LEVELS) * length;
    context.fillStyle = QUIET;
    context.fillRect(x - 0.5, top + 27, 1, 4);
    write(context, text, x, top + 38);
  }
  const [lower = "", upper = ""] = scale.ends ?? [];
  write(context, scale.unit, width / 2, top + 8, { colour: INK });
  write(context, lower, left, top + 8, { align: "left" });
  write(context, upper, left + length, top + 8, { align: "right" });
}

/** Items in as few rows of `width` as their order allows. */
function inRows(items, room, width) {
  const rows = [];
  let used = Infinity;
  for (const item of items) {
    if (used + room(item) > width) (rows.push([]), (used = 0));
    rows.at(-1).push(item);
    used += room(item);
  }
  return rows;
}

/** Text with a white edge, so that it can be read on a shape too. */
function write(
  context,
  text,
  x,
  y,
  { align = "center", colour = QUIET, font = "12px", most } = {},
) {
  if (!text) return;
  Object.assign(context, { font: `${font} ${FAMILY}`, textAlign: align, textBaseline: "middle" });
  Object.assign(context, { fillStyle: colour, strokeStyle: "#fff", lineWidth: 3 });
  context.lineJoin = "round";
  context.strokeText(text, x, y, most);
  context.fillText(text, x, y, most);
}
