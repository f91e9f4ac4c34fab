// Where times and values stand, and which of them get a label.

// Past this ratio of high to low, a linear scale flattens the low years.
const LOGARITHMIC_FROM = 5;
const LABEL_WIDTH = 64;

// Seconds that count only while there are candles, so that a closed market leaves no hole.
function tradingClock(candles) {
  let place = candles[0]?.start;
  candles.forEach((candle, index) => {
    candle.left = place;
    place += Math.min(candle.end, candles[index + 1]?.start ?? Infinity) - candle.start;
    candle.right = place;
  });
  return {
    placeOf(time) {
      const candle = lastWhere(candles, (one) => one.start <= time);
      if (!candle) return time;
      const place = candle.left + time - candle.start;
      return candle === candles.at(-1) ? place : Math.min(place, candle.right);
    },
    timeAt(place) {
      const candle = lastWhere(candles, (one) => one.left <= place);
      return candle ? candle.start + place - candle.left : place;
    },
  };
}

function roundStep(least) {
  const power = 10 ** Math.floor(Math.log10(least));
  return [1, 2, 5, 10].map((times) => times * power).find((step) => step >= least);
}

function valueScale(values, height, mayBend) {
  let low = values.reduce((a, b) => Math.min(a, b), Infinity);
  let high = values.reduce((a, b) => Math.max(a, b), -Infinity);
  if (!values.length) [low, high] = [0, 1];
  const isLogarithmic = mayBend && low > 0 && high > low * LOGARITHMIC_FROM;
  const bend = isLogarithmic ? (value) => Math.log(Math.max(value, 1e-12)) : (value) => value;
  const margin = (bend(high) - bend(low)) * Math.max(0.06, 8 / height) || Math.abs(low) / 100 || 1;
  const [foot, top] = [bend(low) - margin, bend(high) + margin];
  const y = (value) => (height * (top - bend(value))) / (top - foot);
  const ticks = [];
  const tick = (value, step) => {
    const digits = clamp(Math.ceil(-Math.log10(step) - 1e-9), 0, 12);
    const label = Math.abs(value) >= 1e9 ? value.toExponential(2) : grouped(value + 0, digits);
    const isClear = y(value) > 4 && y(value) < (ticks.at(-1)?.y ?? height + 14) - 18;
    if (isClear) ticks.push({ y: y(value), label });
  };
  if (isLogarithmic) {
    for (let value = roundStep(low); value <= high * 1.2; value = roundStep(value * 1.5)) tick(value, value);
  } else {
    const step = roundStep((top - foot) / clamp(height / 35, 4, 9));
    for (let index = 0; index < 10; index++) tick((Math.ceil(foot / step) + index) * step, step);
  }
  return { y, ticks, isLogarithmic };
}

// Round minutes, hours, days or months in UTC, and about how far they are apart.
function roundTimes(from, to, count) {
  const least = (to - from) / count;
  const lengths = [5, 15, 30, 60, 120, 180, 360, 720, 1440, 2880, 5760, 10080, 20160];
  const step = lengths.map((minutes) => minutes * MINUTE).find((one) => one >= least);
  const months = [1, 2, 3, 6, 12, 24, 60, 120, 1200].find((one) => one * 30.4 * DAY >= least);
  const first = Math.floor((dateOf(from).getUTCFullYear() * 12 + dateOf(from).getUTCMonth()) / months);
  const nth = (index) =>
    step ? (Math.floor(from / step) + index) * step : Date.UTC(2000, (first + index) * months - 24000) / 1000;
  const times = Array.from({ length: Math.ceil(count) + 3 }, (_, index) => nth(index));
  return { times: times.filter((time) => from <= time && time <= to), step: step ?? Infinity };
}

// A time at which the market was closed gives way to the next at which it was open.
function timeTicks({ from, to, x, width }, clock) {
  const { times, step } = roundTimes(from, to, width / (LABEL_WIDTH + 8));
  const ticks = [];
  for (const round of times) {
    const [time, last] = [clock.timeAt(clock.placeOf(round)), ticks.at(-1)];
    if (last && x(time) - last.x < LABEL_WIDTH * 0.7) continue;
    const [date, words] = [dateOf(time), timeInWords(time)];
    const isNewDay = time % DAY === 0 || !words.startsWith(timeInWords(last?.time ?? from).slice(0, 10));
    const month = MONTHS[date.getUTCMonth()];
    const label = step === Infinity ? (date.getUTCMonth() ? month : words.slice(0, 4))
      : step >= DAY || isNewDay ? `${date.getUTCDate()} ${month}` : words.slice(11);
    ticks.push({ time, x: x(time), label });
  }
  return ticks;
}
