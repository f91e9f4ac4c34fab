// Mouse, touch and keys. A plain wheel and an upright swipe are left to scroll the page.

const DRAG_PIXELS_MIN = 5;

function listen(canvas, figure, chart) {
  const xOf = (event) => event.clientX - canvas.getBoundingClientRect().left;
  // Where each pointer that is down was last, and where a drag began.
  const down = new Map();
  let [origin, isDragging, isMouse] = [0, false, true];
  const selects = (event) => event.pointerType === "mouse" && !chart.isZoomed();

  canvas.addEventListener("pointerdown", (event) => {
    if (event.button) return;
    down.set(event.pointerId, (origin = xOf(event)));
    figure.toggleAttribute("data-busy", true);
    isMouse = event.pointerType === "mouse";
    if (!isMouse) canvas.setPointerCapture(event.pointerId);
    chart.point(origin);
  });

  canvas.addEventListener("pointermove", (event) => {
    // A button may have been let go outside the chart.
    if (!event.buttons) release(event);
    const [x, last] = [xOf(event), down.get(event.pointerId)];
    if (last === undefined) return chart.point(x);
    if (!isDragging && Math.abs(x - origin) < DRAG_PIXELS_MIN) return;
    isDragging = true;
    canvas.setPointerCapture(event.pointerId);
    down.set(event.pointerId, x);
    const other = [...down].find(([id]) => id !== event.pointerId)?.[1];
    if (other !== undefined) {
      chart.point(null);
      chart.zoom(Math.max(Math.abs(x - other), 20) / Math.max(Math.abs(last - other), 20), other);
    } else if (selects(event)) {
      chart.point(x, origin);
    } else {
      if (chart.isZoomed()) chart.pan(last - x);
      chart.point(x);
    }
  });

  function release(event) {
    if (!down.delete(event.pointerId) || down.size) return;
    isDragging = false;
    figure.removeAttribute("data-busy");
  }

  canvas.addEventListener("pointerup", (event) => {
    if (isDragging && selects(event)) chart.zoomBetween(origin, xOf(event));
    release(event);
  });
  canvas.addEventListener("pointercancel", (event) => {
    release(event);
    chart.point(null);
  });
  // A finger's values stay when it lifts, since it covered them.
  canvas.addEventListener("pointerleave", (event) => {
    if (event.pointerType !== "mouse") return;
    release(event);
    chart.point(null);
  });
  canvas.addEventListener("dragstart", (event) => event.preventDefault());
  canvas.addEventListener("dblclick", (event) => chart.zoom(2, xOf(event)));
  // A tap asks for values, and is too blunt to mean one mark.
  canvas.addEventListener("click", (event) => {
    const ticket = event.target.dataset.position;
    if (!isMouse) event.preventDefault();
    else if (ticket && !event.target.closest("a")) chart.showPosition(ticket);
  });

  // A touchpad's pinch comes as a wheel with Ctrl.
  canvas.addEventListener("wheel", (event) => {
    const [across, upright] = [event.deltaX, event.deltaY].map((delta) => delta * (event.deltaMode ? 30 : 1));
    if (event.ctrlKey || event.metaKey) chart.zoom(Math.exp(-clamp(upright, -40, 40) / 100), xOf(event));
    else if (chart.isZoomed() && Math.abs(across) > Math.abs(upright)) chart.pan(across);
    else if (chart.isZoomed() && event.shiftKey) chart.pan(upright);
    else return;
    event.preventDefault();
  }, { passive: false });

  canvas.addEventListener("keydown", (event) => {
    const arrow = (way) => () => (event.shiftKey ? chart.turn(way) : chart.step(way));
    const act = {
      "+": () => chart.zoom(2),
      "=": () => chart.zoom(2),
      "-": () => chart.zoom(0.5),
      0: chart.showAll,
      Escape: () => chart.point(null),
      ArrowLeft: arrow(-1),
      ArrowRight: arrow(1),
    }[event.key];
    if (!act || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    event.stopPropagation();
    act();
  });
}
