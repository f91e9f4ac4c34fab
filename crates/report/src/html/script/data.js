// A chart's data, as `chart.rs` and `market.rs` write it.

const BASE64 = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
const NOTE_COLOURS = 6;

function unpacked(text) {
  const numbers = [];
  let [bits, weight] = [0, 1];
  for (const character of text) {
    const digit = BASE64.indexOf(character);
    bits += (digit % 32) * weight;
    weight *= 32;
    if (digit >= 32) continue;
    numbers.push(bits % 2 ? -(bits + 1) / 2 : bits / 2);
    [bits, weight] = [0, 1];
  }
  return numbers;
}

function summed(text) {
  let sum = 0;
  return unpacked(text).map((change) => (sum += change));
}

function candlesOf(text, digits) {
  const [numbers, unit, candles] = [unpacked(text), 10 ** digits, []];
  let [end, minutes, close] = [0, 0, 0];
  for (let at = 0; at < numbers.length; at += 6) {
    const [start, open] = [end + numbers[at], close + numbers[at + 2]];
    minutes += numbers[at + 1];
    end = start + minutes * MINUTE;
    close = open + numbers[at + 5];
    const [high, low] = [open + numbers[at + 3], open - numbers[at + 4]];
    candles.push({
      start, end, minutes, open: open / unit, high: high / unit, low: low / unit, close: close / unit,
    });
  }
  return candles;
}

function seriesOf(given) {
  const values = given.values ?? summed(given.hundredths).map((value) => value / 100);
  return { ...given, points: summed(given.times).map((time, at) => ({ time, value: values[at] })) };
}

function positionOf([ticket, strategy, side, lots, time, price, levels, parts, closed]) {
  return {
    ticket, strategy, side, lots, time, price,
    until: closed?.[0] ?? Infinity,
    levels: levels.map(([after, stop, target]) => ({ time: time + after, stop, target })),
    parts: parts.map(([time, price, lots]) => ({ time, price, lots })),
    exit: closed && { price: closed[1], net: closed[2], reason: closed[3], link: closed[4] },
  };
}

// A level, such as a moving average, stays near the price. An oscillator does not.
function isPriceLevel(line, candles) {
  const apart = line.points.map(({ time, value }) => {
    const { close } = lastWhere(candles, (candle) => candle.start < time) ?? candles[0];
    return value > 0 ? Math.abs(Math.log(value / close)) : 100;
  });
  apart.sort((a, b) => a - b);
  return apart[apart.length >> 1] < 0.2 && apart[Math.floor(apart.length * 0.9)] < 1;
}

function dataOf(source) {
  const given = JSON.parse(source);
  const data = { digits: 2, unit: "", marks: [], regimes: [], ...given };
  data.candles = candlesOf(given.candles ?? "", data.digits);
  data.lines = given.lines.map(seriesOf).filter((line) => line.points.length);
  data.texts = (given.texts ?? []).map(seriesOf);
  data.positions = (given.positions ?? []).map(positionOf);
  data.lines.filter((line) => !line.class).forEach((note, index) => {
    note.class = `note note-${index % NOTE_COLOURS}`;
    if (!isPriceLevel(note, data.candles)) note.pane = note.name;
  });
  data.from = Math.min(data.from, data.candles[0]?.start ?? Infinity);
  data.to = Math.max(data.to, data.candles.at(-1)?.end ?? 0, data.from + MINUTE);
  data.clock = tradingClock(data.candles);
  data.merged = new Map();
  return data;
}

// Which candle of that length holds the time, by the server's clock, and when it starts.
function periodOf(time, minutes, offsets) {
  const offset = (lastWhere(offsets, ([from]) => from <= time) ?? offsets[0])[1];
  const [wall, length] = [time + offset, minutes * MINUTE];
  // 1970 began four days into a week.
  const lead = length === 7 * DAY ? 4 * DAY : 0;
  const key = length > 7 * DAY
    ? Date.UTC(dateOf(wall).getUTCFullYear(), dateOf(wall).getUTCMonth()) / 1000
    : Math.floor((wall + lead) / length) * length - lead;
  return { key, start: key - offset };
}

// Each with its `left` and `right` on the trading clock. One that is longer stays as it is.
function mergedTo(data, minutes) {
  if (data.merged.has(minutes)) return data.merged.get(minutes);
  const merged = [];
  for (const part of data.candles) {
    const period = part.minutes < minutes ? periodOf(part.start, minutes, data.offsets) : null;
    const last = merged.at(-1);
    if (period && last?.key === period.key) {
      [last.high, last.low] = [Math.max(last.high, part.high), Math.min(last.low, part.low)];
      [last.close, last.end, last.right] = [part.close, part.end, part.right];
    } else {
      merged.push({ ...part, ...period, minutes: Math.max(minutes, part.minutes) });
    }
  }
  merged.forEach((candle, index) => (candle.next = merged[index + 1]?.start ?? Infinity));
  data.merged.set(minutes, merged);
  return merged;
}
