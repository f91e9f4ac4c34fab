// A view as SVG: the main pane, one more for each note of another scale, and the axes.

const [AXIS_WIDTH, AXIS_HEIGHT, PANE_HEIGHT, PANE_GAP] = [58, 22, 76, 10];
const SHAPES = {
  long: "M0-6 5.5 4H-5.5z",
  short: "M0 6 5.5-4H-5.5z",
  exit: "M-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0",
  part: "M-3-3H3V3H-3z",
  halt: "M0-6 6 0 0 6-6 0z",
  breach: "M0-3 4-7 7-4 3 0 7 4 4 7 0 3-4 7-7 4-3 0-7-4-4-7z",
};
// With more positions in view, their stops and targets may lie outside it.
const POSITIONS_FRAMED_MAX = 8;

const pixel = (value) => Math.round(clamp(value, -1e5, 1e5) * 10) / 10;
const path = (kind, outline, more) => (outline ? svg("path", { class: kind, d: outline, ...more }) : null);
const mark = (shape, kind, x, y, more, size = 1) =>
  path(`mark ${kind}`, SHAPES[shape], { transform: `translate(${pixel(x)} ${pixel(y)}) scale(${size})`, ...more });

function drawCandles(view, y) {
  const outlines = { rising: "", falling: "" };
  for (const candle of view.candles) {
    const room = view.at(candle.right) - view.at(candle.left);
    const [x, half] = [Math.floor(view.middle(candle)) + 0.5, Math.max(0.6, Math.round(room * 0.35 - 0.7))];
    const [high, low, open, close] = [candle.high, candle.low, candle.open, candle.close]
      .map((price) => Math.floor(y(price)) + 0.5);
    const body = `M${x - half} ${open}H${x + half}V${close}H${x - half}z`;
    outlines[candle.close < candle.open ? "falling" : "rising"] += `M${x} ${high}V${low}${body}`;
  }
  return svg("g", { class: "candles" }, Object.entries(outlines).map(([kind, outline]) => path(kind, outline)));
}

function drawLine(line, points, view, y) {
  let [outline, dots] = ["", ""];
  points.forEach((point, index) => {
    const [x, height] = [pixel(point.x), pixel(y(point.value))];
    const isFirst = !index || point.isFirst;
    outline += isFirst ? `M${x} ${height}` : line.shape === "steps" ? `H${x}V${height}` : `L${x} ${height}`;
    if (isFirst && (points[index + 1]?.isFirst ?? index + 1 === points.length)) dots += `M${x} ${height}h0`;
  });
  if (outline && line.shape === "area") outline += `H${view.width}V${pixel(y(0))}H${pixel(points[0].x)}z`;
  if (outline && line.shape === "steps" && !line.minutes) outline += `H${view.width}`;
  return [path(`series ${line.class}`, outline), path(`dots ${line.class}`, dots)];
}

// `level` is "stop" or "target". Without a target there is a gap.
function drawLevel(position, level, view, y) {
  const x = (time) => pixel(clamp(view.x(Math.min(time, position.until, view.to)), -10, view.width));
  const steps = position.levels.map((one, index) => {
    if (!one[level]) return "";
    const lead = position.levels[index - 1]?.[level] ? "V" : `M${x(one.time)} `;
    return one.time > view.to ? "" : `${lead}${pixel(y(one[level]))}H${x(position.levels[index + 1]?.time ?? Infinity)}`;
  });
  return path(`series ${level}`, steps.join(""), { "data-position": position.ticket });
}

function drawMarks(position, view, y) {
  const { ticket, side, exit } = position;
  const size = view.isCrowded && exit ? 0.6 : 1;
  const at = (time, price) => [view.x(time), y(price), { "data-position": ticket }, size];
  const tone = resultOf(position) < 0 ? "loss" : resultOf(position) > 0 ? "gain" : "";
  const marks = [
    mark(side, "entry", ...at(position.time, position.price)),
    ...position.parts.map((part) => mark("part", "part", ...at(part.time, part.price))),
    exit && mark("exit", `exit ${tone}`, ...at(position.until, exit.price)),
  ];
  return exit?.link ? [svg("a", { href: exit.link, tabindex: -1 }, marks)] : marks;
}

function drawPositions(view, data, y) {
  const course = ({ time, price, until, exit }) =>
    `M${pixel(view.x(time))} ${pixel(y(price))}` +
    (exit ? `L${pixel(view.x(until))} ${pixel(y(exit.price))}` : `H${view.width}`);
  const labels = (position) => ["stop", "target"].map((level) => {
    const price = lastWhere(position.levels, (one) => one.time <= view.to)?.[level];
    const place = { class: `level ${level}`, x: view.width - 4, y: price && pixel(y(price) - 4) };
    return price ? svg("text", place, `${level} ${price.toFixed(data.digits)}`) : null;
  });
  return [
    path("series course", view.positions.map(course).join("")),
    ...view.positions.flatMap((one) => ["target", "stop"].map((level) => drawLevel(one, level, view, y))),
    ...view.positions.filter((one) => !one.exit).flatMap(labels),
    ...view.positions.flatMap((one) => drawMarks(one, view, y)),
  ];
}

// Along the foot, the regime. Along the top, a tick at each candle that has a note in words.
function drawStrips(view, data, height) {
  const outlines = {};
  data.regimes.forEach(([time, regime], index) => {
    const until = data.regimes[index + 1]?.[0] ?? data.candles.at(-1).end;
    const [left, right] = [time, until].map((one) => pixel(clamp(view.x(one), 0, view.width)));
    if (left < right) outlines[regime] = `${outlines[regime] ?? ""}M${left} ${height - 3}H${right}`;
  });
  const worded = view.candles.filter((candle) => data.texts.some((text) => notedIn(text, candle)));
  return [
    ...Object.entries(outlines).map(([regime, outline]) => path(`series regime ${regime}`, outline)),
    path("series worded", worded.map((candle) => `M${pixel(view.middle(candle))} 0v5`).join("")),
  ];
}

// The prices that the main pane must reach.
function pricesInView(view) {
  const framed = view.positions.filter((one) => !one.exit || view.positions.length <= POSITIONS_FRAMED_MAX);
  const levels = framed.flatMap(({ levels }) =>
    levels.filter((one, index) => one.time <= view.to && !(levels[index + 1]?.time < view.from)));
  return [
    ...view.candles.flatMap((candle) => [candle.low, candle.high]),
    ...levels.flatMap((one) => [one.stop, one.target]).filter(Boolean),
    ...view.positions.filter((one) => one.time >= view.from).map((one) => one.price),
  ];
}

function drawPane(name, lines, view, data, { top, height, times }) {
  const isMain = name === undefined;
  const points = lines.map((line) => pointsInView(line, view, data));
  const marks = isMain ? data.marks.filter((one) => view.from <= one.time && one.time <= view.to) : [];
  const values = [...points.flat(), ...marks].map((point) => point.value);
  const zero = lines.some((line) => line.shape === "area") ? [0] : [];
  const { y, ticks, isLogarithmic } = valueScale(values.concat(zero, isMain ? pricesInView(view) : []), height, isMain);
  const rules = [
    ...ticks.map((tick) => `M0 ${Math.floor(tick.y) + 0.5}H${view.width}`),
    ...times.map((tick) => `M${Math.floor(tick.x) + 0.5} 0V${height}`),
  ];
  const present = data.present == null ? null : pixel(view.x(data.present));
  const title = name ?? (isLogarithmic ? "log scale" : null);
  return svg("g", { class: "pane", transform: `translate(0 ${top})` },
    svg("rect", { class: "frame", width: view.width, height }),
    path("rule", rules.join("")),
    ticks.map((tick) => svg("text", { class: "value", x: view.width + 6, y: pixel(tick.y) }, tick.label + data.unit)),
    svg("svg", { width: view.width, height },
      isMain && view.candles.length > 0 && [drawCandles(view, y), ...drawStrips(view, data, height)],
      lines.flatMap((line, index) => drawLine(line, points[index], view, y)).reverse(),
      isMain && drawPositions(view, data, y),
      isMain && present !== null && svg("line", { class: "present", x1: present, x2: present, y2: height }),
      title && svg("text", { class: "title", x: 6, y: 16 }, title)),
    marks.map((one) => mark(one.class, one.class, view.x(one.time), y(one.value))));
}

// Gives the height of the panes together.
function draw(canvas, view, data, lines, mainHeight) {
  const times = timeTicks(view, data.clock);
  let top = 0;
  const panes = [...new Set([undefined, ...lines.map((line) => line.pane)])].map((name) => {
    const height = name === undefined ? mainHeight : PANE_HEIGHT;
    const pane = drawPane(name, lines.filter((line) => line.pane === name), view, data, { top, height, times });
    top += height + PANE_GAP;
    return pane;
  });
  const height = top - PANE_GAP;
  const labels = times.map(({ x, label }) =>
    svg("text", { class: "time", x: pixel(Math.max(x, 3.2 * label.length)), y: height + 15 }, label));
  canvas.setAttribute("viewBox", `0 0 ${view.width + AXIS_WIDTH} ${height + AXIS_HEIGHT}`);
  canvas.replaceChildren(...panes, ...labels);
  return height;
}
