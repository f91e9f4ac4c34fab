// Sets up what is new on the page, and follows links between its parts.

const working = new WeakMap();

function setUp() {
  const start = (selector, setUpOne) => document.querySelectorAll(selector).forEach((element) => {
    if (!working.has(element) && !element.closest("[hidden]")) working.set(element, setUpOne(element));
  });
  start("table[data-sorts]", setUpTable);
  start("figure[data-chart]", setUpChart);
  fitCharts();
}

function fitCharts() {
  document.querySelectorAll("figure[data-chart]").forEach((figure) => working.get(figure)?.fit());
}

// Gives its section, if the report has a chart of it.
function showMarket(symbol) {
  const choice = document.getElementById("market-choice");
  const sections = [...document.querySelectorAll(".market[data-symbol]")];
  const wanted = sections.find((section) => section.dataset.symbol === symbol);
  if (choice && wanted) {
    choice.value = symbol;
    sections.forEach((section) => (section.hidden = section !== wanted));
    setUp();
  }
  return wanted;
}

// In a notebook's frame, the browser would follow `#name` to the notebook's own address.
function followLink(event) {
  const link = event.target.closest("a[href^='#']");
  let target = link && document.getElementById(link.getAttribute("href").slice(1));
  if (!target || !link.closest("main")) return;
  event.preventDefault();
  if (link.dataset.shows) {
    working.get(document.getElementById("all-trades"))?.filter({ [link.dataset.shows]: link.textContent });
  } else if (link.closest("table.trades")) {
    const row = link.closest("tr");
    target = showMarket(row.cells[1].textContent) ?? target;
    working.get(target.querySelector("figure"))?.showPosition(row.id.replace("position-", ""));
  }
  target.scrollIntoView();
}

document.addEventListener("DOMContentLoaded", setUp);
document.addEventListener("refreshed", setUp);
document.addEventListener("click", followLink);
document.addEventListener("change", ({ target }) => target.id === "market-choice" && showMarket(target.value));
addEventListener("resize", fitCharts);
