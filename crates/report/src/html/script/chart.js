// One chart: its controls, and what the reader has made of it.

const PANES_AT_FIRST = 3;
// A zoom has come to rest after this long.
const SETTLING_MS = 150;
const HELP = "Drag, pinch or Ctrl+wheel. Keys: + and − zoom, arrows step, Shift+arrows pan, 0 shows all.";

// A view of the latest prices moves on with them, and one outside the data is given up.
function carriedOver(zoom, data) {
  if (!zoom || zoom.to <= data.from || zoom.from >= data.to) return null;
  const [left, right] = edgesOf(data, zoom);
  const lag = zoom.isAtEnd ? edgesOf(data, null)[1] - right : 0;
  return zoomTo(data, left + lag, right + lag);
}

async function finerData(whole, zoom) {
  const margin = (zoom.to - zoom.from) / 2;
  const [from, to] = [zoom.from - margin, zoom.to + margin].map((time) => Math.max(0, Math.round(time)));
  const answer = await fetch(`${whole.finer_at}&focus_from=${from}&focus_to=${to}`);
  const page = new DOMParser().parseFromString(await answer.text(), "text/html");
  const data = dataOf(page.querySelector("[data-chart]").dataset.chart);
  return Object.assign(data, { present: whole.present, finer_at: whole.finer_at });
}

function setUpChart(figure) {
  const state = stateOf(figure.id, { zoom: null, pointer: null, finer: null, shown: new Map() });
  const whole = dataOf(figure.dataset.chart);
  state.zoom = carriedOver(state.zoom, whole);
  if (!state.zoom || !whole.finer_at) state.finer = null;
  let [data, view, stops, height, frame] = [state.finer ?? whole, null, [], 0, 0];

  const name = figure.getAttribute("aria-label");
  const canvas = svg("svg", { id: `${figure.id}-canvas`, class: "chart", tabindex: 0, role: "img", "aria-label": `${name}. ${HELP}` });
  const cursor = svg("rect", { class: "cursor" });
  const values = html("div", { class: "readout", hidden: "" });
  const [span, legend] = [html("span", { class: "span" }), html("figcaption")];
  const isShown = (line) => {
    const panes = [...new Set(data.lines.map((one) => one.pane).filter(Boolean))];
    return state.shown.get(line.name) ?? panes.indexOf(line.pane) < PANES_AT_FIRST;
  };
  const drawable = () => data.lines.filter((line) => line.shape !== "unseen");

  function redraw() {
    cancelAnimationFrame(frame);
    view = viewOf(data, state.zoom, Math.max(state.width - AXIS_WIDTH, 50));
    const mainHeight = figure.matches(".short") ? 120 : state.width < 600 ? 250 : 340;
    height = draw(canvas, view, data, drawable().filter(isShown), mainHeight);
    canvas.append(cursor);
    stops = stopsOf(view, data);
    const lengths = [...new Set(view.candles.map((candle) => candle.minutes))].sort((a, b) => a - b);
    span.replaceChildren(
      html("b", {}, lengths.map(timeframeInWords).join(", ")),
      ` ${timeInWords(view.from)} to ${timeInWords(view.to)}`,
      view.lacksPositions ? "; the largest results only" : "");
    figure.classList.toggle("zoomed", chart.isZoomed());
    canvas.classList.toggle("crowded", view.isCrowded);
    chart.point(state.pointer);
  }

  function fillLegend() {
    const toggle = (line, index) => {
      const click = ({ currentTarget }) => {
        state.shown.set(line.name, !isShown(line));
        currentTarget.setAttribute("aria-pressed", isShown(line));
        redraw();
      };
      const attributes = { id: `${figure.id}-line-${index}`, type: "button", "aria-pressed": isShown(line), click };
      return html("button", attributes, legendKey(`series ${line.class}`), line.name);
    };
    legend.replaceChildren(...drawable().map(toggle), ...legendOf(data).filter(Boolean));
  }

  // Only the latest question's answer counts. Without one, the long candles stay.
  function askForFiner() {
    clearTimeout(state.asking);
    if (!state.zoom || !whole.finer_at) return (state.asking = null);
    const asking = (state.asking = setTimeout(async () => {
      const finer = await finerData(whole, state.zoom).catch(() => null);
      if (state.asking !== asking) return;
      [data, state.finer] = [finer ?? whole, finer];
      if (!legend.contains(document.activeElement)) fillLegend();
      redraw();
    }, SETTLING_MS));
  }

  function show(left, right) {
    state.zoom = zoomTo(data, left, right);
    if (!state.zoom) [data, state.finer] = [whole, null];
    askForFiner();
    cancelAnimationFrame(frame);
    frame = requestAnimationFrame(redraw);
  }

  function placeAt(x) {
    const [left, right] = edgesOf(data, state.zoom);
    return left + ((right - left) * x) / view.width;
  }

  const chart = {
    isZoomed: () => state.zoom !== null,
    showAll: () => show(-Infinity, Infinity),
    pan: (pixels) => show(placeAt(pixels), placeAt(view.width + pixels)),
    turn: (way) => chart.pan((way * view.width) / 2),
    zoomBetween: (a, b) => show(placeAt(Math.min(a, b)), placeAt(Math.max(a, b))),
    // About the pointer, or else the latest prices if they are in view.
    zoom(times, x = state.pointer ?? ((state.zoom?.isAtEnd ?? true) ? view.width : view.width / 2)) {
      const length = Math.max((placeAt(view.width) - placeAt(0)) / times, narrowest(data));
      const left = placeAt(x) - (length * x) / view.width;
      show(left, left + length);
    },
    // With `from`, a range is being selected.
    point(x, from) {
      state.pointer = x === null ? null : clamp(x, 0, view.width);
      const stop = x === null ? undefined : stops[nearest(stops, x)];
      values.hidden = !stop;
      const [left, right] = from === undefined ? [stop?.x - 0.5, stop?.x + 0.5] : [from, x].sort((a, b) => a - b);
      filled(cursor, stop ? { x: left, width: right - left, height } : { width: 0 }, []);
      if (!stop) return;
      values.replaceChildren(...readout(stop, view, data));
      values.classList.toggle("right", stop.x < view.width / 2);
    },
    step(way) {
      const index = state.pointer === null ? stops.length - 1 : nearest(stops, state.pointer) + way;
      if (stops[index]) chart.point(stops[index].x);
      else chart.pan(way * Math.max(view.width / Math.max(stops.length, 8), 1));
    },
    showOwnTimeframe: () => show(...edgesOfOwnCandles(data, view)),
    showPosition(ticket) {
      const position = data.positions.find((one) => one.ticket === ticket);
      if (!position) return;
      const [left, right] = [position.time, Math.min(position.until, data.to)].map(data.clock.placeOf);
      const margin = Math.max((right - left) / 10, (CANDLES_MIN * 0.7) * data.minutes * MINUTE);
      show(left - margin, right + margin);
    },
    fit() {
      const width = figure.clientWidth;
      if (!width || width === state.width) return;
      state.width = width;
      redraw();
    },
  };

  const button = (id, text, label, click) =>
    html("button", { id: `${figure.id}-${id}`, type: "button", "aria-label": label, title: label, click }, text);
  const own = whole.minutes && timeframeInWords(whole.minutes);
  const hasOwn = whole.finer_at || whole.candles.some((one) => one.minutes <= whole.minutes);
  const buttons = html("span", { class: "buttons" },
    hasOwn && button("own", own, `Zoom to ${own} candles`, chart.showOwnTimeframe),
    button("earlier", "‹", "Earlier", () => chart.turn(-1)),
    button("later", "›", "Later", () => chart.turn(1)),
    button("out", "−", "Zoom out", () => chart.zoom(0.5)),
    button("in", "+", "Zoom in", () => chart.zoom(2)),
    button("all", "All", "Show all", chart.showAll));
  figure.replaceChildren(
    html("div", { class: "controls", title: HELP }, span, buttons),
    html("div", { class: "stage" }, canvas, values),
    legend);
  // Measuring while other charts are still undrawn would let the page jump.
  state.width ||= figure.clientWidth;
  fillLegend();
  redraw();
  askForFiner();
  listen(canvas, figure, chart);
  return chart;
}
