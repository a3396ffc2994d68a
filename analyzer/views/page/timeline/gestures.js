// Turns the mouse, fingers and keys into changes of the view. A position is a share of the element's width.
function shareAcross(element, { clientX }) {
  const { left, width } = element.getBoundingClientRect();
  return (clientX - left) / width;
}

// One pointer drags, and two pinch. One that hardly moves is a click.
function watchPointers(element, { drag, pinch, click, release }) {
  const down = new Map();
  let start;
  element.addEventListener("pointerdown", (event) => {
    if (event.button !== 0) return;
    element.setPointerCapture(event.pointerId);
    down.set(event.pointerId, shareAcross(element, event));
    start = { x: event.clientX, at: shareAcross(element, event), hasMoved: down.size > 1 };
  });
  element.addEventListener("pointermove", (event) => {
    if (!down.has(event.pointerId)) return;
    start.hasMoved ||= Math.abs(event.clientX - start.x) > 4;
    if (!start.hasMoved) return;
    const before = [...down.values()];
    down.set(event.pointerId, shareAcross(element, event));
    const after = [...down.values()];
    if (down.size === 1) drag(before[0], after[0], start.at);
    else pinch?.(before, after);
  });
  for (const kind of ["pointerup", "pointercancel"]) {
    element.addEventListener(kind, (event) => {
      if (!down.delete(event.pointerId)) return;
      if (kind === "pointerup" && !start.hasMoved) click?.(event);
      release?.(kind === "pointerup" && start.hasMoved, start.at, shareAcross(element, event));
    });
  }
}

function watchCanvas(control) {
  watchPointers(canvas, {
    drag: (before, after) => control.move(before - after),
    pinch([a, b], [c, d]) {
      control.zoom(Math.max(Math.abs(a - b), 0.02) / Math.max(Math.abs(c - d), 0.02), (a + b) / 2);
      control.move((a + b - c - d) / 2);
    },
    click: control.choose,
  });
  canvas.addEventListener("dblclick", (event) => control.zoom(1 / 4, shareAcross(canvas, event)));
  canvas.addEventListener("pointermove", (event) =>
    control.point(event.pointerType === "mouse" && !event.buttons ? event : null),
  );
  canvas.addEventListener("pointerleave", () => control.point(null));
  addEventListener("scroll", () => control.point(null));
  // The bare wheel scrolls the page, as everywhere else on it.
  canvas.addEventListener(
    "wheel",
    (event) => {
      const pixels = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30;
      const sideways = event.shiftKey
        ? event.deltaX + event.deltaY
        : Math.abs(event.deltaX) > Math.abs(event.deltaY)
          ? event.deltaX
          : 0;
      if (event.ctrlKey || event.metaKey)
        control.zoom(
          2 ** Math.min(1, Math.max(-1, (event.deltaY * pixels) / 60)),
          shareAcross(canvas, event),
        );
      else if (sideways) control.move((sideways * pixels) / canvas.clientWidth);
      else return;
      event.preventDefault();
    },
    { passive: false },
  );
  const keys = [
    [["+", "=", "w"], () => control.zoom(1 / 2)],
    [["-", "s"], () => control.zoom(2)],
    [["ArrowLeft", "a"], () => control.move(-0.2)],
    [["ArrowRight", "d"], () => control.move(0.2)],
    [["ArrowUp"], () => control.changeLane(-1)],
    [["ArrowDown"], () => control.changeLane(1)],
    [[","], () => control.step(-1)],
    [["."], () => control.step(1)],
    [["Home"], () => control.zoom(Infinity)],
    [["Escape"], () => control.choose(null)],
  ];
  canvas.addEventListener("keydown", (event) => {
    const action = keys.find(([names]) => names.includes(event.key))?.[1];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  });
}

function watchAxis(axis, control) {
  const band = document.createElement("i");
  watchPointers(axis, {
    drag(_, at, start) {
      Object.assign(axis.appendChild(band).style, {
        left: `${100 * Math.min(at, start)}%`,
        width: `${100 * Math.abs(at - start)}%`,
      });
    },
    release(wasDragged, start, end) {
      band.remove();
      if (wasDragged) control.narrow(Math.min(start, end), Math.max(start, end));
    },
  });
}

function watchMap(map, control) {
  watchPointers(map, {
    drag: (_, at) => control.centre(at),
    click: (event) => control.centre(shareAcross(map, event)),
  });
}
