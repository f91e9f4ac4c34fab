// Tables that sort by any column, and filter by those whose head has a `data-filter`.

const [ROWS_AT_FIRST, MORE_ROWS] = [50, 500];
const FILTERS = {
  symbol: "Any symbol", strategy: "Any strategy", side: "Any side", result: "Won or lost", exit: "Any exit",
};
const NUMBER = /^[+-]?\d[\d,]*(\.\d+)?%?$/;
const inOrder = new Intl.Collator("en", { numeric: true }).compare;

const numberOf = (text) => parseFloat(text.replaceAll(",", ""));

// Rows without a value come last either way.
function sorted(rows, { column, way }) {
  const texts = rows.map((row) => row.cells[column].dataset.key ?? row.cells[column].textContent);
  const areNumbers = texts.every((text) => text === "n/a" || NUMBER.test(text));
  const keyed = rows.map((row, index) => ({ row, key: areNumbers ? numberOf(texts[index]) : texts[index] }));
  const compare = areNumbers ? (a, b) => a - b : inOrder;
  keyed.sort((a, b) => Number.isNaN(a.key) - Number.isNaN(b.key) || way * compare(a.key, b.key) || 0);
  return keyed.map(({ row }) => row);
}

function filterValue(row, head) {
  const text = row.cells[head.cellIndex].textContent;
  if (head.dataset.filter !== "result") return text;
  return numberOf(text) > 0 ? "won" : numberOf(text) < 0 ? "lost" : "even";
}

// Summed in cents, which are exact.
function tally(rows, all, column) {
  const nets = rows.map((row) => Math.round(numberOf(row.cells[column].textContent) * 100));
  const net = nets.reduce((sum, cents) => sum + cents, 0) / 100;
  return [
    `${rows.length < all ? `${grouped(rows.length)} of ` : ""}${counted(all, "trade")}, `,
    `${grouped(nets.filter((cents) => cents > 0).length)} won, net `,
    html("b", { class: net > 0 ? "gain" : net < 0 ? "loss" : null }, `${net > 0 ? "+" : ""}${grouped(net, 2)}`),
  ];
}

// So that a console's page can be reloaded and shared as it is filtered.
function putInAddress(filters) {
  if (!location.protocol.startsWith("http") || origin === "null") return;
  const address = new URL(location.href);
  for (const name of Object.keys(FILTERS)) {
    if (filters[name]) address.searchParams.set(name, filters[name]);
    else address.searchParams.delete(name);
  }
  history.replaceState(history.state, "", address);
}

function setUpTable(table) {
  const asked = Object.fromEntries(new URLSearchParams(location.search));
  const state = stateOf(table.id, { order: null, filters: asked, most: ROWS_AT_FIRST });
  const [heads, body] = [[...table.tHead.rows[0].cells], table.tBodies[0]];
  const [rows, filtering] = [[...body.rows], heads.filter((head) => head.dataset.filter)];
  const nets = filtering.find((head) => head.dataset.filter === "result");
  const total = html("p", { class: "tally", role: "status" });
  const more = html("button", { id: `${table.id}-more`, class: "more", type: "button", click() {
    state.most += MORE_ROWS;
    fill();
  } });

  function fill() {
    const chosen = filtering.filter((head) => state.filters[head.dataset.filter]);
    const kept = rows.filter((row) => chosen.every((head) => filterValue(row, head) === state.filters[head.dataset.filter]));
    body.replaceChildren(...(state.order ? sorted(kept, state.order) : kept).slice(0, state.most));
    for (const head of heads) {
      const way = state.order?.column === head.cellIndex ? state.order.way : 0;
      head.setAttribute("aria-sort", ["descending", "none", "ascending"][way + 1]);
    }
    const left = kept.length - state.most;
    more.hidden = left <= 0;
    more.textContent = left > MORE_ROWS ? `Show ${MORE_ROWS} more of ${grouped(left)}` : `Show the other ${left}`;
    if (nets) total.replaceChildren(...tally(kept, rows.length, nets.cellIndex));
  }

  function filter(filters) {
    [state.filters, state.most] = [filters, ROWS_AT_FIRST];
    selects.forEach((select) => (select.value = filters[select.name] ?? ""));
    putInAddress(filters);
    fill();
  }

  const selects = Object.entries(FILTERS).flatMap(([name, any]) => {
    const head = filtering.find((one) => one.dataset.filter === name);
    if (!head) return [];
    const found = new Set([state.filters[name], ...rows.map((row) => filterValue(row, head))].filter(Boolean));
    const options = [...found].sort(inOrder).map((value) => new Option(value, value, false, value === state.filters[name]));
    const change = ({ target }) => filter({ ...state.filters, [name]: target.value });
    return [html("select", { id: `${table.id}-${name}`, name, "aria-label": `Filter by ${name}`, change }, new Option(any, ""), options)];
  });

  heads.forEach((head, column) => {
    const click = () => {
      state.order = { column, way: state.order?.column === column ? -state.order.way : 1 };
      fill();
    };
    head.replaceChildren(html("button", { id: `${table.id}-sort-${column}`, type: "button", click }, [...head.childNodes]));
  });
  if (nets) table.before(html("div", { class: "filters" }, selects), total);
  table.after(more);
  fill();
  table.classList.add("ready");
  return { filter };
}
