// Keeps a page current, and says so when it cannot.

const PAUSE_MS = 2000;
const PATIENCE_MS = 20000;
// After this long without an answer, the page says that it may be out of date.
const SILENCE_MS = 7000;

const main = document.querySelector("main");
// What the server last sent for each part, since a reader or a chart may have changed it since.
const sent = new WeakMap([...main.children].map((part) => [part, part.outerHTML]));
// A part that is replaced between a finger's press and its lift would lose the tap.
let pressed = null;
addEventListener("pointerdown", (event) => (pressed = event.target), true);
for (const lift of ["pointerup", "pointercancel", "contextmenu", "blur"]) {
  addEventListener(lift, (event) => {
    if (lift !== "blur" || event.target === window) setTimeout(() => (pressed = null));
  }, true);
}

function isInUse(part) {
  const isChoosing = document.activeElement.matches("select") && part.contains(document.activeElement);
  return isChoosing || part.contains(pressed) || part.matches("[data-busy], :has([data-busy])");
}

// Gives what finds the focused element again, once its part has been replaced.
function rememberFocus() {
  const focused = document.activeElement;
  const href = focused.getAttribute("href");
  const selector = focused.id ? `#${CSS.escape(focused.id)}`
    : href ? `a[href="${CSS.escape(href)}"]` : focused.localName;
  const index = [...main.querySelectorAll(selector)].indexOf(focused);
  return () => {
    if (!focused.isConnected) main.querySelectorAll(selector)[index]?.focus({ preventScroll: true });
  };
}

// Parts that have not changed are left alone. Says whether all are now as the server sent them.
function show(fresh) {
  const [shown, parts, restoreFocus] = [[...main.children], [...fresh.children], rememberFocus()];
  const isAlike = parts.length === shown.length;
  const changed = parts.filter((part, at) => !isAlike || part.outerHTML !== sent.get(shown[at]));
  const former = (part) => shown[parts.indexOf(part)];
  const due = changed.filter((part) => !isAlike || !isInUse(former(part)));
  for (const part of due) sent.set(part, part.outerHTML);
  if (isAlike) due.forEach((part) => former(part).replaceWith(part));
  else main.replaceChildren(...parts);
  const isWhole = due.length === changed.length;
  if (isWhole) main.toggleAttribute("data-live", fresh.hasAttribute("data-live"));
  document.dispatchEvent(new Event("refreshed"));
  restoreFocus();
  return isWhole;
}

// Gives null for a page that still has this tag, or that is about to load again.
async function load(address, tag = "") {
  const answer = await fetch(address, {
    headers: { "If-None-Match": tag },
    signal: AbortSignal.timeout(PATIENCE_MS),
  });
  if (answer.status === 304) return null;
  if (answer.status === 401) return location.reload() ?? null;
  const page = new DOMParser().parseFromString(await answer.text(), "text/html");
  if (!page.getElementById("condition")) throw new Error("a proxy has answered in its place");
  return { page, tag: answer.headers.get("ETag") };
}

async function refreshCondition(known) {
  const answer = await load("/condition", known);
  if (!answer) return known;
  const both = (id) => [document, answer.page].map((page) => page.getElementById(id));
  const [[visitor, freshVisitor], [condition, fresh]] = [both("visitor"), both("condition")];
  if (visitor.dataset.rights !== freshVisitor.dataset.rights) location.reload();
  // An alert that is put in anew is read out anew.
  const [shown, lines] = [[...condition.children], [...fresh.children]];
  if (shown.length !== lines.length) condition.replaceChildren(...lines);
  else lines.forEach((line, at) => line.isEqualNode(shown[at]) || shown[at].replaceWith(line));
  return answer.tag;
}

async function refreshPage(known) {
  const answer = main.hasAttribute("data-live") && await load(location.href, known);
  if (!answer) return known;
  return show(answer.page.querySelector("main")) ? answer.tag : "";
}

// The two are asked apart, so that a slow page never holds back bad news.
function keepCurrent() {
  const lost = document.getElementById("lost");
  // By the wall clock, which alone runs on while a phone sleeps.
  const loops = [refreshCondition, refreshPage].map((refresh) => (
    { refresh, tag: "", answeredAt: Date.now(), hasFailed: false, isAsking: false }
  ));
  const tell = () => {
    const silence = Date.now() - Math.min(...loops.map((loop) => loop.answeredAt));
    const seconds = Math.round(silence / 1000);
    const age = seconds < 120 ? `${seconds} s` : `${Math.round(seconds / 60)} min`;
    lost.hidden = silence < SILENCE_MS && !loops.some((loop) => loop.hasFailed);
    if (!lost.hidden) lost.lastElementChild.textContent = `It last did ${age} ago.`;
  };
  const ask = async (loop) => {
    if (loop.isAsking || document.hidden) return;
    loop.isAsking = true;
    const askedAt = Date.now();
    try {
      Object.assign(loop, { tag: await loop.refresh(loop.tag), answeredAt: askedAt, hasFailed: false });
    } catch {
      loop.hasFailed = true;
    }
    loop.isAsking = false;
    tell();
  };
  const askBoth = () => (tell(), loops.forEach(ask));
  setInterval(askBoth, PAUSE_MS);
  document.addEventListener("visibilitychange", askBoth);
  addEventListener("pageshow", (event) => event.persisted && askBoth());
}

if (document.getElementById("condition")) keepCurrent();
