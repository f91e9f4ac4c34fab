
// Steps through a day in place. Presses wait their turn, so that quick ones are not lost.

// A key that is held down must not run on for long after it is let go.
const STEPS_WAITING_MAX = 20;
let steps = Promise.resolve();
let stepsWaiting = 0;

// `find` is asked only when its turn comes, since each step brings new links.
function step(find) {
  if (stepsWaiting >= STEPS_WAITING_MAX) return;
  stepsWaiting += 1;
  steps = steps.then(async () => {
    const address = find()?.href;
    const answer = address && await load(address).catch(() => location.assign(address));
    if (answer) {
      pressed = null;
      show(answer.page.querySelector("main"));
      history.replaceState(null, "", address);
    }
  }).finally(() => (stepsWaiting -= 1));
}

const isModified = (event) => event.altKey || event.ctrlKey || event.metaKey || event.shiftKey;

document.addEventListener("keydown", (event) => {
  const id = { ArrowLeft: "back", ArrowRight: "next" }[event.key];
  const isTaken = event.defaultPrevented || event.target.closest("input, select, figure");
  if (!id || isTaken || isModified(event) || !document.getElementById("steps")) return;
  event.preventDefault();
  step(() => document.getElementById(id));
});

document.addEventListener("click", (event) => {
  const link = event.target.closest("#steps a[href], .steps a[href]");
  if (!link || isModified(event)) return;
  event.preventDefault();
  step(() => (link.id ? document.getElementById(link.id) : link));
});
