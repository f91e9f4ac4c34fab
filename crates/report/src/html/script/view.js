// What part of the data is in view, and in which candles.

const TIMEFRAMES = [5, 15, 30, 60, 240, 1440, 10080, 43200];
const CANDLE_PIXELS_MIN = 3;
// With fewer of the strategy's own in view, finer candles take their place.
const CANDLES_MIN = 20;
const POSITIONS_MAX = 300;

// The ends of the view, on the trading clock. `zoom` is in true times, or null for the whole.
const edgesOf = (data, zoom) => [(zoom ?? data).from, (zoom ?? data).to].map(data.clock.placeOf);

function narrowest(data) {
  if (!data.candles.length || data.finer_at) return HOUR;
  return 12 * MINUTE * data.candles.reduce((least, one) => Math.min(least, one.minutes), Infinity);
}

// Keeps the view inside the data, and no narrower than a few candles.
function zoomTo(data, left, right) {
  const [first, last] = edgesOf(data, null);
  const length = Math.max(right - left, narrowest(data));
  if (length >= last - first - 1) return null;
  const start = clamp((left + right - length) / 2, first, last - length);
  const [from, to] = [start, start + length].map(data.clock.timeAt);
  return { from, to, isAtEnd: start + length >= last - 1 };
}

// A screenful of the strategy's own candles: the latest that the view reaches, where there are any.
function edgesOfOwnCandles(data, view) {
  const count = Math.round(clamp(view.width / 9, CANDLES_MIN + 10, 100));
  if (data.finer_at) return [view.right - count * data.minutes * MINUTE, view.right];
  const [all, isOwn] = [mergedTo(data, data.minutes), (candle) => candle.minutes <= data.minutes];
  const last = Math.max(all.findLastIndex((one) => isOwn(one) && one.left < view.right), all.findIndex(isOwn));
  let first = last;
  while (first > 0 && last - first < count && isOwn(all[first - 1])) first--;
  return [all[first].left, all[last].right];
}

function candlesInView(data, left, right, width) {
  const inView = (minutes) => {
    const all = mergedTo(data, minutes);
    return all.slice(countWhile(all, (one) => one.right <= left), countWhile(all, (one) => one.left < right));
  };
  // Where lengths are mixed, the shortest must still have room.
  const fits = (minutes) => {
    const shown = inView(minutes);
    if (shown.length * CANDLE_PIXELS_MIN > width) return false;
    const own = shown.filter((one) => one.minutes <= minutes);
    const length = own.reduce((sum, one) => sum + one.right - one.left, 0);
    return (length * width) / (right - left) >= own.length * CANDLE_PIXELS_MIN;
  };
  let minutes = TIMEFRAMES.find((one) => one >= data.minutes && fits(one)) ?? TIMEFRAMES.at(-1);
  for (const finer of TIMEFRAMES.filter((one) => one < minutes).reverse()) {
    if (inView(minutes).length >= CANDLES_MIN || !fits(finer)) break;
    minutes = finer;
  }
  return inView(minutes);
}

// The candle's last. A bar may end long after its last candle, if the market closes.
function notedIn(series, candle) {
  const point = lastWhere(series.points, (one) => one.time <= candle.next);
  return point && (series.shape === "steps" || point.time > candle.start) ? point : null;
}

const resultOf = (position) => (position.exit ? Number(position.exit.net.replaceAll(",", "")) : Infinity);

function viewOf(data, zoom, width) {
  const [left, right] = edgesOf(data, zoom);
  const { from, to } = zoom ?? data;
  const at = (place) => (width * (place - left)) / (right - left);
  const held = data.positions.filter((one) => one.time <= to && one.until >= from);
  const size = (position) => Math.min(Math.abs(resultOf(position)), Number.MAX_VALUE);
  if (held.length > POSITIONS_MAX) held.sort((a, b) => size(b) - size(a));
  return {
    from, to, left, right, width, at,
    x: (time) => at(data.clock.placeOf(time)),
    middle: (candle) => at((candle.left + candle.right) / 2),
    candles: data.candles.length ? candlesInView(data, left, right, width) : [],
    positions: held.slice(0, POSITIONS_MAX),
    isCrowded: held.length > width / 20,
    lacksPositions: held.length > POSITIONS_MAX || (data.positions_left_out > 0 && !(zoom && data.finer_at)),
  };
}

// The line's points in view, each with its `x`. `isFirst` marks one after a gap in the notes.
function pointsInView(line, view, data) {
  if (!data.candles.length) {
    const first = Math.max(countWhile(line.points, (one) => one.time <= view.from) - 1, 0);
    const points = line.points.slice(first, countWhile(line.points, (one) => one.time < view.to) + 1);
    return points.map((point) => ({ ...point, x: view.x(point.time) }));
  }
  let lastPlace = -Infinity;
  return view.candles.flatMap((candle) => {
    const point = notedIn(line, candle);
    if (!point) return [];
    const isFirst = candle.left - lastPlace >= line.minutes * MINUTE;
    lastPlace = candle.right;
    return [{ ...point, isFirst, x: view.middle(candle) }];
  });
}
