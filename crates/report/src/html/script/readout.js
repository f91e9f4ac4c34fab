// The values under the pointer, and the legend.

const POSITIONS_TOLD_MAX = 2;

// What the pointer can rest on: the candles, or else the first line's points.
function stopsOf(view, data) {
  const stops = data.candles.length
    ? view.candles.map((candle) => ({ candle, time: Math.max(candle.start, view.from), x: view.middle(candle) }))
    : data.lines.slice(0, 1).flatMap((line) => pointsInView(line, view, data));
  return stops.filter((stop) => stop.x >= -0.5 && stop.x <= view.width + 0.5);
}

function nearest(stops, x) {
  const next = countWhile(stops, (stop) => stop.x < x);
  return next && (next === stops.length || x - stops[next - 1].x < stops[next].x - x) ? next - 1 : next;
}

function positionRows(position, candle, price) {
  const { ticket, side, lots, strategy, exit } = position;
  const { stop, target } = lastWhere(position.levels, (one) => one.time < candle.end) ?? position.levels[0];
  const parts = position.parts.filter((part) => candle.start <= part.time && part.time < candle.end);
  return [
    [`Position ${ticket}, ${strategy}`],
    [`${side} ${lots} at`, price(position.price)],
    ["stop", price(stop)],
    ...(target ? [["target", price(target)]] : []),
    ...parts.map((part) => [`closed ${part.lots} at`, price(part.price)]),
    ...(position.until < candle.end ? [[`closed by ${exit.reason}`, price(exit.price)], ["net", exit.net]] : []),
  ];
}

function candleRows(candle, data) {
  const price = (value) => value.toFixed(data.digits);
  const noted = [...data.lines, ...data.texts].flatMap((series) => {
    const point = notedIn(series, candle);
    return point ? [[series.name, String(point.value)]] : [];
  });
  const regime = lastWhere(data.regimes, ([time]) => time <= candle.end);
  const held = data.positions.filter((one) => one.time < candle.end && one.until >= candle.start);
  return [
    [`${timeInWords(candle.start)} UTC, ${timeframeInWords(candle.minutes)}`],
    ...["open", "high", "low", "close"].map((name) => [name, price(candle[name])]),
    ...(regime ? [["regime", regime[1]]] : []),
    ...noted,
    ...(held.length > POSITIONS_TOLD_MAX
      ? [[`${counted(held.length, "position")}; zoom in for each`]]
      : held.flatMap((position) => positionRows(position, candle, price))),
  ];
}

function pointRows({ time, x }, view, data) {
  const valueOf = (line) => lastWhere(line.points, (point) => point.time <= time).value;
  const marks = data.marks.filter((one) => Math.abs(view.x(one.time) - x) < 6).slice(0, 3);
  return [
    [`${timeInWords(time)} UTC`],
    ...data.lines.map((line) => [line.name, grouped(valueOf(line), data.digits) + data.unit]),
    ...marks.map((one) => [`${timeInWords(one.time)}: ${one.words}`]),
  ];
}

// A row is a heading, or a name and a value.
function readout(stop, view, data) {
  const rows = stop.candle ? candleRows(stop.candle, data) : pointRows(stop, view, data);
  return rows.map(([name, value]) =>
    value === undefined ? html("b", {}, name) : html("div", {}, html("span", {}, name), html("span", {}, value)));
}

const legendKey = (kind, outline = "M-9 0H9") =>
  svg("svg", { class: "key", viewBox: "-10 -7 20 14" }, path(kind, outline));

// All but the lines, which the chart makes buttons of.
function legendOf(data) {
  const has = (test) => data.positions.some(test);
  const marked = (kind) => data.marks.some((one) => one.class === kind);
  const keys = [
    [has((one) => one.side === "long"), "long", "mark entry", SHAPES.long],
    [has((one) => one.side === "short"), "short", "mark entry", SHAPES.short],
    [has((one) => one.exit && resultOf(one) > 0), "exit with a gain", "mark gain", SHAPES.exit],
    [has((one) => resultOf(one) < 0), "with a loss", "mark loss", SHAPES.exit],
    [has((one) => one.parts.length), "part closed", "mark part", SHAPES.part],
    [data.positions.length, "stop", "series stop"],
    [has((one) => one.levels.some((level) => level.target)), "target", "series target"],
    [data.texts.length, "a note in words", "series worded", "M0-4v8"],
    ...[...new Set(data.regimes.map(([, regime]) => regime))].map((one) => [true, one, `series regime ${one}`]),
    [marked("halt"), "halt: our guard fired", "mark halt", SHAPES.halt],
    [marked("breach"), "breach: a rule of the firm's was broken", "mark breach", SHAPES.breach],
  ];
  const spans = keys.filter(([isUsed]) => isUsed).map(([, name, ...key]) => html("span", {}, legendKey(...key), name));
  return [...spans, data.has_more_notes && html("span", {}, "More notes are in the trace.")];
}
