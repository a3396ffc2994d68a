// Paints lanes on the canvas, always for light paper: in the dark, the style sheet turns it over.
const canvas = figure.querySelector("canvas");
const pen = canvas.getContext("2d");
const colours = { ink: "#1c2128", chosen: "#0062d0", gpu: "#54428e", idleGpu: "#f0ead2" };
const mostArrows = 600;

const isDark = (colour) =>
  [0.3, 0.59, 0.11].reduce((sum, weight, i) => sum + weight * parseInt(colour.substr(1 + 2 * i, 2), 16), 0) <
  135;

const hatching = (() => {
  const tile = Object.assign(document.createElement("canvas"), { width: 8, height: 8 });
  const own = Object.assign(tile.getContext("2d"), { strokeStyle: "#8a939c" });
  own.stroke(new Path2D("M0 8L8 0"));
  return pen.createPattern(tile, "repeat");
})();

function forEachPixel(scene, from, to, visit) {
  const [left, right] = [scene.x(from), Math.min(scene.x(to), scene.width)];
  for (let x = Math.max(0, Math.floor(left)); x < right && left < right; ++x)
    visit(x, Math.min(right, x + 1) - Math.max(left, x));
}

// Sums what falls into each column of pixels, so that no item is too thin to count.
class Columns {
  constructor(scene) {
    this.scene = scene;
    this.stride = data.states.length + 1;
    this.shares = new Float32Array(scene.width * this.stride);
  }

  add({ from, to, mix, critical = 0 }, begin, end) {
    forEachPixel(this.scene, Math.max(from, begin), Math.min(to, end), (x, covered) => {
      for (const [one, share] of mix) this.shares[x * this.stride + one] += covered * share;
      this.shares[(x + 1) * this.stride - 1] += covered * critical;
    });
  }

  // The states lie above each other, and the critical path's bar covers their foot.
  paint(top, height, barHeight) {
    const {
      shares,
      stride,
      scene: { width },
    } = this;
    for (let first = 0; first < shares.length; first += stride) {
      for (let i = 0, sum = 0; i < stride - 1; ++i)
        shares[first + i] = Math.round(Math.min(1, (sum += shares[first + i])) * height);
      shares[first + stride - 1] = Math.round(shares[first + stride - 1] * 8);
    }
    for (let left = 0, x = 1, levels = shares.subarray(0, stride); left < width; ++x) {
      if (x < width && levels.every((level, i) => level === shares[x * stride + i])) continue;
      data.states.forEach(({ colour }, i) => {
        const above = levels[i - 1] ?? 0;
        if (levels[i] > above) fill(colour, left, top + above, x - left, levels[i] - above);
      });
      const bar = (barHeight * Math.min(8, levels.at(-1))) / 8;
      if (bar) fill("#ffffffa0", left, top + height - bar - 1, x - left, 1);
      if (bar) fill(colours.ink, left, top + height - bar, x - left, bar);
      [left, levels] = [x, shares.subarray(x * stride, (x + 1) * stride)];
    }
  }
}

function fill(colour, ...rectangle) {
  pen.fillStyle = colour;
  pen.fillRect(...rectangle);
}

function writeOn(item, scene, top) {
  const [left, right] = [Math.max(0, scene.x(item.from)), Math.min(scene.width, scene.x(item.to))];
  const label = right - left > 28 ? labelOf(item) : "";
  const end = left + 3 + pen.measureText(label).width;
  // The first few letters of a name say nothing, and a gap's next call says little.
  if (!label || (end > right && right - left < (item.kind === "gap" && !item.places ? 240 : 60))) return;
  const behind = item.parts
    .filter(({ from, to }) => Math.min(scene.x(to), end) - Math.max(scene.x(from), left) > 5)
    .flatMap(({ mix }) =>
      mix.filter(([, share]) => share > 0.3).map(([one]) => isDark(data.states[one].colour)),
    );
  const [light, dark] = ["#fff", "#000"];
  pen.save();
  pen.clip(new Path2D(`M${left} ${top}H${right - 2}v${scene.height}H${left}z`));
  const at = [label, left + 3, top + scene.height / 2 - 0.5];
  // On a light and a dark colour at once, it needs an edge.
  if (behind.includes(true) && behind.includes(false))
    Object.assign(pen, { strokeStyle: light, lineWidth: 3 }).strokeText(...at);
  Object.assign(pen, { fillStyle: behind.includes(true) && !behind.includes(false) ? light : dark }).fillText(
    ...at,
  );
  pen.restore();
}

function paintLoads({ gpu: { loads } }, scene, top) {
  const busy = new Float32Array(scene.width);
  for (const load of itemsIn(loads, scene.from, scene.to))
    forEachPixel(scene, load.from, load.to, (x, covered) => (busy[x] += (covered * load.percent) / 100));
  fill(colours.idleGpu, 0, top, scene.width, scene.height);
  busy.forEach((share, x) => fill(colours.gpu, x, top + scene.height, 1, -Math.round(share * scene.height)));
}

function paintLane(lane, scene, top) {
  const { from, to, height } = scene;
  const columns = new Columns(scene);
  // In the view of a run that is scaled up from windows, true calls would be mere specks.
  const track = lane.row && data.windows.length && !scene.isClose ? undefined : lane.track;
  const items = itemsIn(track?.items ?? [], from, to);
  const missing = missingIn(track, from, to);
  for (const item of items) for (const part of item.parts) columns.add(part, from, to);
  for (const [begin, end] of lane.row ? missing : []) {
    for (const slice of slicesIn(lane.row, begin, end)) columns.add(slice.parts[0], begin, end);
  }
  columns.paint(top, height, scene.barHeight);
  for (const [begin, end] of track && (scene.isClose || !lane.row) ? missing : [])
    fill(hatching, scene.x(begin), top, scene.x(end) - scene.x(begin), height);
  const isSparse = items.length < scene.width / 2;
  for (const item of items) {
    const [left, right] = [scene.x(item.from), scene.x(item.to)];
    // A call stays in sight however short it is, and apart from its neighbours.
    if (isSparse && item.kind === "call" && right - left < 1) fill("#3f6f8c", left - 0.5, top, 1, height);
    else if (right - left > 5 && right < scene.width) fill("#fff", right - 0.5, top, 0.5, height);
    writeOn(item, scene, top);
  }
}

function arrow([x1, y1], [x2, y2], style) {
  pen.save();
  Object.assign(pen, style, { fillStyle: style.strokeStyle });
  // A canvas loses precision far outside itself.
  const inside = (x, y, otherX, otherY) => {
    const edge = Math.min(Math.max(x, -1e4), 1e4);
    return edge === x ? [x, y] : [edge, y + ((otherY - y) * (edge - x)) / (otherX - x)];
  };
  pen.stroke(new Path2D(`M${inside(x1, y1, x2, y2)}L${inside(x2, y2, x1, y1)}`));
  pen.translate(x2, y2);
  pen.rotate(Math.atan2(y2 - y1, x2 - x1));
  const head = 4 + 2.5 * style.lineWidth;
  pen.fill(new Path2D(`M${style.lineWidth} 0l${-head} ${-head / 2}v${head}z`));
  pen.restore();
}

// One to a rank that is hidden in a row is faint. Returns how many are left out for their number.
function paintMessages(scene, chosen) {
  const own = new Set(chosen?.messages?.map(({ message }) => message));
  const byEndsInSight = [[], [], []];
  for (const one of arrows) {
    if (one.receiver.to >= scene.from && one.sender.from <= scene.to)
      byEndsInSight[scene.topOf.has(one.sender.track) + scene.topOf.has(one.receiver.track)].push(one);
  }
  const draw = (one, strokeStyle, lineWidth) => {
    const [from, to] = [scene.middleOf(one.sender.track), scene.middleOf(one.receiver.track)];
    if (from !== to)
      arrow([scene.x(one.sender.from), from], [scene.x(one.receiver.to), to], { strokeStyle, lineWidth });
  };
  const [, faint, direct] = byEndsInSight;
  const room = Math.min(mostArrows, (scene.width * scene.topOf.size) / 12);
  if (faint.length + direct.length <= room / 4) for (const one of faint) draw(one, `${colours.ink}40`, 0.8);
  if (direct.length <= room) for (const one of direct) draw(one, `${colours.ink}b0`, 0.8);
  for (const one of [...faint, ...direct]) if (own.has(one)) draw(one, colours.chosen, 2);
  return direct.length <= room ? 0 : direct.length;
}

// Where the critical path changes ranks, and whom a stuck rank waits for.
function paintWaits(scene) {
  let stuckRanks = 0;
  for (const [track, top] of scene.topOf) {
    const items = itemsIn(track.items, scene.from, scene.to);
    for (const call of items.length < scene.width / 8 ? items : []) {
      const other = scene.topOf.get(ranks.get(call.awaited)?.tracks[0]);
      if (call.pathArrives && other)
        fill(
          colours.ink,
          scene.x(call.ready) - 0.75,
          Math.min(top, other) + scene.height - 2,
          1.5,
          Math.abs(other - top) + 2,
        );
    }
    const end = items.at(-1);
    for (const awaited of end?.kind === "end" ? (track.rank.stuck?.awaited ?? []) : []) {
      const other = ranks.get(awaited)?.tracks[0];
      const [left, right] = [Math.max(0, scene.x(end.from)), Math.min(scene.width, scene.x(end.to))];
      const x = Math.max(left, right - 16 - ((16 * stuckRanks++) % Math.max(16, (right - left) / 2)));
      if (!other || scene.middleOf(other) === scene.middleOf(track)) continue;
      for (const [strokeStyle, lineWidth] of [
        [colours.ink, 3],
        ["#fff", 2],
      ])
        arrow([x, scene.middleOf(track)], [x, scene.middleOf(other)], { strokeStyle, lineWidth });
    }
  }
}

function sceneOf(lanes, { from, to }, laneHeight, isClose) {
  const width = Math.max(1, Math.round(canvas.clientWidth));
  const barHeight = laneHeight > 20 ? 4 : 3;
  const scene = {
    from,
    to,
    width,
    isClose,
    barHeight,
    height: laneHeight - (laneHeight > 20 ? 6 : 3),
    topOf: new Map(),
  };
  const topOfRow = new Map();
  lanes.forEach(({ track, row }, i) => {
    if (track) scene.topOf.set(track, i * laneHeight + 1);
    if (row) topOfRow.set(row, i * laneHeight + 1);
  });
  return Object.assign(scene, {
    x: (time) => ((time - from) / (to - from)) * width,
    middleOf: (track) => (scene.topOf.get(track) ?? topOfRow.get(track.rank.row)) + scene.height / 2,
  });
}

// Returns the number of messages that are in view and not drawn.
function paint(lanes, view, laneHeight, isClose, chosen) {
  canvas.style.height = `${lanes.length * laneHeight}px`;
  const scene = sceneOf(lanes, view, laneHeight, isClose);
  // Phones refuse larger canvases.
  const sharpness = Math.min(
    Math.max(devicePixelRatio, 2),
    Math.sqrt(12e6 / (scene.width * lanes.length * laneHeight)),
  );
  Object.assign(canvas, { width: scene.width * sharpness, height: lanes.length * laneHeight * sharpness });
  pen.scale(sharpness, sharpness);
  Object.assign(pen, {
    font: `11px ${getComputedStyle(figure).fontFamily}`,
    textBaseline: "middle",
    lineJoin: "round",
  });
  lanes.forEach((lane, i) => (lane.gpu ? paintLoads : paintLane)(lane, scene, i * laneHeight + 1));
  paintWaits(scene);
  const leftOut = paintMessages(scene, chosen);
  if (scene.topOf.has(chosen?.track)) {
    const [left, right] = [Math.max(-4, scene.x(chosen.from)), Math.min(scene.width + 4, scene.x(chosen.to))];
    Object.assign(pen, { strokeStyle: colours.chosen, lineWidth: 2 });
    if (right >= left)
      pen.strokeRect(left - 1, scene.topOf.get(chosen.track), right - left + 2, scene.height);
  }
  return leftOut;
}
