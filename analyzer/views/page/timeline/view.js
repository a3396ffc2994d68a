// What is in view and what is chosen, and everything around the canvas.
const part = Object.fromEntries(
  [
    "frame",
    "stretches",
    "buttons",
    "map",
    "view",
    "origin",
    "axis",
    "names",
    "chosen",
    "status",
    "legend",
  ].map((name) => [name, figure.querySelector(`.${name}`)]),
);
const view = { from: data.from, to: data.to };
const tip = add(document.body, "div", { className: "tip", hidden: true });
let [lanes, laneHeight, openRow, chosen, isClose, isStale] = [[], 0, null, null, false, false];

function add(parent, tag, properties = {}) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

function write(parent, lines) {
  parent.replaceChildren();
  for (const textContent of lines) add(parent, "p", { textContent });
}

const shareOfRun = (time) => `${(100 * (time - data.from)) / (data.to - data.from)}%`;
const timeAt = (share) => view.from + share * (view.to - view.from);

// Deep in a run, ticks count from a round moment that stands beside the axis.
function showAxis() {
  const length = view.to - view.from;
  const least = (length * 70) / canvas.clientWidth;
  const power = 10 ** Math.max(0, Math.floor(Math.log10(least)));
  const step = [1, 2, 5, 10].map((factor) => factor * power).find((one) => one >= least);
  const round = 10 ** Math.ceil(Math.log10(length));
  const origin = view.from > 300 * step ? Math.floor(view.from / round) * round : 0;
  const [unit, name] = timeUnits.find(([one]) => one <= (view.to - origin) / 2) ?? timeUnits.at(-1);
  part.origin.textContent = origin ? `${moment(origin, round)} s +` : "Time";
  part.axis.replaceChildren();
  for (let time = Math.ceil(view.from / step) * step; time < view.to - least / 1.5; time += step)
    add(part.axis, "span", { textContent: `${(time - origin) / unit} ${name}` }).style.left =
      `${(100 * (time - view.from)) / length}%`;
  Object.assign(part.view.style, { left: shareOfRun(view.from), width: shareOfRun(data.from + length) });
}

// A name, and a second one where there is room.
function namesOf({ row, track, gpu }) {
  if (gpu) return ["GPU", `of rank ${gpu.number}`];
  if (track?.thread) return [`Thread ${track.thread}`, `of rank ${track.rank.number}`];
  if (!row) return [`Rank ${track.rank.number}`, ""];
  const hosts = row.hosts > 1 ? `${row.host} +${row.hosts - 1}` : row.host;
  if (track) return [`Rank ${track.rank.number}`, hosts];
  return hosts ? [hosts, counted(row.count, "rank")] : [counted(row.count, "rank"), `from ${row.first}`];
}

function showNames() {
  const focused = [...part.names.children].find((name) => name === document.activeElement)?.row;
  part.names.replaceChildren();
  for (const lane of lanes) {
    const { row } = lane;
    const [textContent, second] = namesOf(lane);
    const name = add(part.names, row?.count > 1 ? "button" : "div", {
      textContent,
      row,
      title: row?.name ?? "",
      className: row ? "" : "inner",
    });
    add(name, "small", { textContent: second });
    name.style.height = `${laneHeight}px`;
    if (!(row?.count > 1)) continue;
    name.setAttribute("aria-expanded", row === openRow);
    name.addEventListener("click", () => change(() => (openRow = row === openRow ? null : row)));
    if (row === focused) name.focus({ preventScroll: true });
  }
}

// The slices know of all ranks, and tell as much only where several fit the view.
function hidesCriticalPath(row) {
  const [from, to] = [view.from + data.columnWidth, view.to - data.columnWidth];
  if (row.count === 1 || to <= from) return false;
  const held = row.members.reduce(
    (sum, { tracks }) =>
      sum + criticalTimeIn(itemsIn(tracks[0].items, view.from, view.to), view.from, view.to),
    0,
  );
  return criticalTimeIn(slicesIn(row, from, to), from, to) - held > (to - from) / 10;
}

function showStatus(undrawnMessages) {
  write(
    part.status,
    undrawnMessages ? [`Zoom in to see the ${counted(undrawnMessages, "message")} here as arrows.`] : [],
  );
  const advise = (textContent, command) =>
    add(add(part.status, "p", { textContent }), "code", { textContent: command });
  const lacksCalls = rows.some(({ shown }) => missingIn(shown.tracks[0], view.from, view.to).length);
  const report = () =>
    `mpiwhy report ${data.isLive ? "--live " : ""}${partToAskFor(view)} --format html -o part.html`;
  const hiding = isClose && rows.find(hidesCriticalPath);
  if (lacksCalls && isClose) {
    const isUnrecorded =
      data.windows.length && !data.windows.some(([from, to]) => from < view.to && to > view.from);
    advise(
      isUnrecorded
        ? "No calls were recorded here. For the nearest that were, run "
        : "The page has no single calls where it is hatched. For those, run ",
      report(),
    );
  } else if (hiding) {
    advise(
      `The critical path runs through another of ${hiding.name.replace("R", "r")}. For its calls, run `,
      report(),
    );
  } else if (lacksCalls) {
    add(part.status, "p", {
      textContent: "The page holds single calls where the bar above is dark. The buttons lead there.",
    });
  }
  if (openRow?.notHeld.length && !data.isLive)
    advise(
      `It holds ${openRow.members.length} of this row's ${counted(openRow.count, "rank")}. For others, run `,
      `mpiwhy export ${partToAskFor(view)} --ranks ${openRow.notHeld} -o perfetto.json`,
    );
}

function show() {
  isStale = false;
  if (!canvas.clientWidth) return;
  // Either the slices are too coarse, or the view is one of the stretches.
  const length = view.to - view.from;
  isClose =
    length < (data.columnWidth * data.costs.length) / 3 ||
    Boolean(chosen?.track && length < data.to - data.from);
  for (const row of rows)
    row.shown =
      chosen?.track?.rank.row === row
        ? chosen.track.rank
        : isClose
          ? rankToShow(row, view.from, view.to)
          : ranks.get(row.typical);
  lanes = lanesOf(openRow, isClose || Boolean(chosen?.track));
  laneHeight = Math.min(44, Math.max(18, Math.floor(420 / lanes.length)));
  showAxis();
  showNames();
  showStatus(paint(lanes, view, laneHeight, isClose, chosen));
  Object.assign(figure.dataset, view);
}

function change(action) {
  action();
  tip.hidden = true;
  if (!isStale) requestAnimationFrame(() => isStale && show());
  isStale = true;
}

function look(from, to) {
  const length = Math.min(Math.max(to - from, 50), data.to - data.from);
  const begin = Math.min(Math.max((from + to - length) / 2, data.from), data.to - length);
  change(() => Object.assign(view, { from: begin, to: begin + length }));
}

function choose(item) {
  change(() => write(part.chosen, (chosen = item) ? describe(item) : []));
}

// A call within `reach` is taken before the gap around it, which is easy to hit.
function itemAt(lane, time, reach) {
  if (lane.gpu) return itemsIn(lane.gpu.loads, time, time)[0];
  const near = itemsIn(lane.track?.items ?? [], time - reach, time + reach);
  const hit = near.find((item) => item.from <= time && time <= item.to);
  const thin = near.find((item) => item.kind === "call" && item.to - item.from < reach);
  return (hit?.kind === "call" ? hit : (thin ?? hit)) ?? (lane.row && slicesIn(lane.row, time, time)[0]);
}

function itemUnder(event) {
  const lane = lanes[Math.floor((event.clientY - canvas.getBoundingClientRect().top) / laneHeight)];
  const pixels = event.pointerType === "touch" ? 6 : 2;
  return (
    lane &&
    itemAt(lane, timeAt(shareAcross(canvas, event)), (pixels * (view.to - view.from)) / canvas.clientWidth)
  );
}

function scrollToChosen() {
  if (isStale) show();
  part.names.children[lanes.findIndex((lane) => lane.track && lane.track === chosen?.track)]?.scrollIntoView({
    block: "nearest",
  });
}

const control = {
  move: (share) => look(timeAt(share), timeAt(share + 1)),
  narrow: (from, to) => look(timeAt(from), timeAt(to)),
  zoom(factor, at) {
    const middle = chosen && (chosen.from + chosen.to) / 2;
    const pivot = at === undefined && middle > view.from && middle < view.to ? middle : timeAt(at ?? 0.5);
    const allowed = Math.min(
      Math.max(factor, 50 / (view.to - view.from)),
      (data.to - data.from) / (view.to - view.from),
    );
    look(pivot - (pivot - view.from) * allowed, pivot + (view.to - pivot) * allowed);
  },
  centre: (share) =>
    control.move((data.from + share * (data.to - data.from) - view.from) / (view.to - view.from) - 0.5),
  choose: (event) => choose(event && itemUnder(event)),
  point(event) {
    const item = event && itemUnder(event);
    tip.hidden = !item;
    if (!item) return;
    write(tip, describe(item));
    const isLow = event.clientY + tip.offsetHeight + 24 > innerHeight;
    tip.style.top = `${isLow ? event.clientY - tip.offsetHeight - 12 : event.clientY + 18}px`;
    tip.style.left = `${Math.max(0, Math.min(event.clientX, document.documentElement.clientWidth - 424))}px`;
  },
  changeLane(by) {
    const time = chosen ? (chosen.from + chosen.to) / 2 : timeAt(0.5);
    const tracks = lanesOf(openRow, true).filter((lane) => lane.track && (lane.row || itemAt(lane, time, 0)));
    const now = tracks.findIndex((lane) =>
      chosen?.track ? lane.track === chosen.track : lane.row && lane.row === chosen?.row,
    );
    choose(itemAt(tracks[Math.min(tracks.length - 1, Math.max(0, now + by))], time, 0));
    scrollToChosen();
  },
  step(by) {
    if (!chosen?.track) return control.changeLane(0);
    const { items } = chosen.track;
    choose(items[items.indexOf(chosen) + by] ?? chosen);
    if (chosen.to < view.from || chosen.from > view.to)
      control.centre((chosen.from - data.from) / (data.to - data.from));
  },
};

function goTo({ from, to, rank, thread, moment: at }) {
  const track = ranks.get(rank)?.tracks[thread];
  openRow = track?.rank.row.count > 1 ? track.rank.row : null;
  choose(track && itemAt({ track }, at, 0));
  look(from, to);
  show();
  figure.scrollIntoView();
  scrollToChosen();
  canvas.focus({ preventScroll: true });
}

const stretches = new Map([
  ["#whole-run", { from: data.from, to: data.to }],
  ["#typical-step", data.typical],
  ...data.worst.map((stretch, i) => [`#finding-${i + 1}`, stretch]),
]);

function addLink(parent, href, textContent) {
  // The same link a second time changes no address.
  add(parent, "a", { href, textContent }).addEventListener(
    "click",
    () => location.hash === href && goTo(stretches.get(href)),
  );
}

function addLinks() {
  addLink(part.stretches, "#whole-run", "Whole run");
  addLink(part.stretches, "#typical-step", data.hasStep ? "A typical step" : "The middle of the run");
  const findings = document.querySelectorAll(".findings > li");
  data.worst.forEach(({ rank }, i) => {
    if (rank < 0) return;
    addLink(part.stretches, `#finding-${i + 1}`, `Finding ${i + 1}`);
    if (findings[i])
      addLink(
        add(findings[i], "p", { className: "to-timeline" }),
        `#finding-${i + 1}`,
        "See it in the timeline",
      );
  });
  const below = Object.assign(document.createElement("p"), { className: "to-timeline" });
  document.querySelector(".verdict").after(below);
  if (data.worst[0]?.rank >= 0) addLink(below, "#finding-1", "See the calls behind this");
  else addLink(below, "#typical-step", "See the calls in the timeline");
}

function addLegend() {
  const key = (label, colour, className, textContent = "") => {
    const entry = add(part.legend, "li");
    add(entry, "i", { className, textContent }).style.color = colour;
    add(entry, "span", { textContent: label });
  };
  const used = new Set();
  for (const { cells } of rows)
    for (const cell of cells) for (let i = 2; i < cell.length; i += 2) used.add(cell[i]);
  for (const { calls } of ranks.values()) {
    for (const { parts } of calls.values())
      for (const { from, to, mix } of parts) if (to > from) used.add(mix[0][0]);
  }
  data.states.forEach(({ label, colour }, i) => used.has(i) && key(label, colour, "fill"));
  if (data.gpuLoads.length) key("GPU runs kernels", colours.gpu, "fill");
  key("Critical path", colours.ink, "thick");
  const isStuck = [...ranks.values()].some(({ stuck }) => stuck?.awaited?.length);
  if (arrows.length || isStuck) key(isStuck ? "Message, or waits for" : "Message", colours.ink, "arrow", "↘");
  if ([...ranks.values()].some(({ tracks }) => missingIn(tracks[0], data.from, data.to).length))
    key("No single calls in this page", "#8a939c", "hatched");
}

part.frame.hidden = false;
for (const [from, to] of ranks.get(rows[0].typical).tracks[0].held)
  Object.assign(add(part.map, "i").style, {
    left: shareOfRun(from),
    width: shareOfRun(data.from + to - from),
  });
[...part.buttons.children].forEach((button, i) =>
  button.addEventListener("click", () => control.zoom(i ? 1 / 2 : 2)),
);
addLinks();
addLegend();
watchCanvas(control);
watchAxis(part.axis, control);
watchMap(part.map, control);
show();
let shownWidth = canvas.clientWidth;
new ResizeObserver(
  () => shownWidth !== canvas.clientWidth && change(() => (shownWidth = canvas.clientWidth)),
).observe(part.frame);
matchMedia("print").addEventListener("change", show);
for (const kind of ["hashchange", "load"])
  addEventListener(kind, () => stretches.has(location.hash) && goTo(stretches.get(location.hash)));
