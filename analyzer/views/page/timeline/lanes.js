// Unpacks what report/pictures/timeline.cpp wrote. A track is one thread's items: calls, gaps, its start and its
// end. A lane is a line of the picture.
const figure = document.currentScript.closest("figure");
const data = JSON.parse(figure.querySelector("script[type='application/json']").textContent);
const state = Object.fromEntries(data.states.map(({ name }, index) => [name, index]));

function pairs(list) {
  return Array.from({ length: list.length >> 1 }, (_, i) => [list[2 * i], list[2 * i + 1]]);
}

// Of the first element for which `isPast` holds; it then holds for all that follow.
function firstIndex(list, isPast) {
  let [low, high] = [0, list.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (isPast(list[middle])) high = middle;
    else low = middle + 1;
  }
  return low;
}

// Each state with its share. `main` has what the others, given in percent, leave.
function mixOf(main, ...others) {
  const mix = others.filter(([, percent]) => percent > 0).map(([one, percent]) => [one, percent / 100]);
  const rest = mix.reduce((left, [, share]) => left - share, 1);
  return [[main, Math.max(0, rest)], ...mix];
}

const plainItem = (kind, from, to, own) => ({ kind, from, to, parts: [{ from, to, mix: mixOf(own) }] });

function addPiece(track, [, firstCall, [heldFrom, heldTo], firstGap, calls]) {
  const add = (item) => item.to > item.from && track.items.push(Object.assign(item, { track }));
  const isMain = track.thread === 0;
  const [start, initEnter, initLeave, end] = track.rank.times;
  if (isMain && heldFrom < firstGap) {
    add(plainItem("launch", start, initEnter, state.startup));
    add(plainItem("init", initEnter, initLeave, state.startup));
  }
  track.held.push([heldFrom, heldTo]);
  let from = firstGap;
  calls.forEach(([gap = 0, wait = 0, moving = 0, site = 0, flags = 0, mix, awaited = 0, ...offCpu], i) => {
    const [queued, asleep, paused, queuedInCall] = offCpu;
    const [enter, ready, leave] = [from + gap, from + gap + wait, from + gap + wait + moving];
    const isEnd = flags & 4;
    const inGap = mixOf(
      state.compute,
      [state.cpu_contention, queued],
      [state.blocked, asleep],
      [state.untraced, paused],
    );
    add({
      kind: "gap",
      from,
      to: enter,
      next: isEnd ? null : site,
      places: mix && data.mixes[mix - 1],
      parts: [{ from, to: enter, mix: inGap, critical: (flags & 2) >> 1 }],
    });
    from = leave;
    if (isEnd) return isMain && heldTo > leave && add(plainItem("end", leave, end, track.rank.lastState));
    // A stuck rank's last calls are its end.
    if (track.rank.stuck && leave === enter) return;
    const call = {
      kind: "call",
      from: enter,
      ready,
      to: leave,
      site,
      awaited: awaited - 1,
      track,
      messages: [],
      pathArrives: (flags & 3) === 1 && wait > 0,
      mayHaveWaited: flags & 8,
      isPoll: flags & 16,
      parts: [
        { from: enter, to: ready, mix: mixOf(state.waiting) },
        {
          from: ready,
          to: leave,
          mix: mixOf(flags >> 5, [state.cpu_contention, queuedInCall]),
          critical: flags & 1,
        },
      ],
    };
    track.items.push(call);
    track.rank.calls.set(firstCall + i, call);
  });
}

const rows = data.rows.map((row) => ({ ...row, members: [] }));
const ranks = new Map();
for (const [key, written] of Object.entries(data.ranks)) {
  const rank = {
    ...written,
    number: Number(key),
    row: rows[written.row],
    tracks: [],
    calls: new Map(),
    loads: [],
  };
  for (const piece of written.pieces)
    addPiece((rank.tracks[piece[0]] ??= { rank, thread: piece[0], items: [], held: [] }), piece);
  ranks.set(rank.number, rank);
  rank.row.members.push(rank);
}
for (const [rank, from, to, percent] of data.gpuLoads)
  ranks.get(rank)?.loads.push({ kind: "gpu", from, to, percent, rank });

const callOf = (rank, index) => ranks.get(rank)?.calls.get(index);
const arrows = [];
for (const [bytes, from, sendBegin, sendEnd, to, receiveBegin, receiveEnd] of data.messages) {
  const message = { bytes, from, to, sender: callOf(from, sendBegin), receiver: callOf(to, receiveEnd) };
  for (const index of new Set([sendBegin, sendEnd]))
    callOf(from, index)?.messages.push({ message, sends: true });
  for (const index of new Set([receiveBegin, receiveEnd]))
    callOf(to, index)?.messages.push({ message, sends: false });
  if (message.sender && message.receiver) arrows.push(message);
}
for (const [rank, begin, end, sent, received, root] of data.collectives) {
  for (const call of [callOf(rank, begin), callOf(rank, end)])
    if (call) call.collective = { sent, received, root };
}

// The slices of a row that meet the interval, as items.
function slicesIn(row, from, to) {
  const column = (time) => Math.floor((time - data.from) / data.columnWidth);
  const first = Math.max(0, column(from));
  return row.cells.slice(first, Math.max(first, column(to) + 1)).map(([critical, site, ...shares], i) => {
    const begin = data.from + (first + i) * data.columnWidth;
    const part = {
      from: begin,
      to: begin + data.columnWidth,
      critical: critical / 100,
      mix: pairs(shares).map(([one, percent]) => [one, percent / 100]),
    };
    return { kind: "slice", from: part.from, to: part.to, row, site, parts: [part] };
  });
}

function itemsIn(items, from, to) {
  return items.slice(
    firstIndex(items, (item) => item.to >= from),
    firstIndex(items, (item) => item.from > to),
  );
}

// The parts of the interval in which the track's calls are not held.
function missingIn(track, from, to) {
  const missing = [];
  for (const [begin, end] of track?.held ?? []) {
    if (begin > from && from < to) missing.push([from, Math.min(begin, to)]);
    from = Math.max(from, end);
  }
  return from < to ? [...missing, [from, to]] : missing;
}

function criticalTimeIn(items, from, to) {
  let sum = 0;
  for (const { parts } of items)
    for (const one of parts)
      sum += (one.critical ?? 0) * Math.max(0, Math.min(one.to, to) - Math.max(one.from, from));
  return sum;
}

// Of those that are held there, the one that the critical path stays with longest; or else the typical one.
function rankToShow(row, from, to) {
  let [best, longest] = [ranks.get(row.typical), 0];
  for (const rank of row.count > 1 ? row.members : []) {
    const [main] = rank.tracks;
    const critical = missingIn(main, from, to).length
      ? 0
      : criticalTimeIn(itemsIn(main.items, from, to), from, to);
    if (critical > longest) [best, longest] = [rank, critical];
  }
  return best;
}

// A row of several ranks shows their mean while that is fine enough, or while it is open.
function lanesOf(openRow, isClose) {
  const ofRank = (rank) => [
    ...rank.tracks.filter(Boolean).map((track) => ({ track })),
    ...(rank.loads.length ? [{ gpu: rank }] : []),
  ];
  return rows.flatMap((row) => {
    if (row === openRow) return [{ row }, ...row.members.flatMap(ofRank)];
    const [main, ...others] = ofRank(row.shown);
    return [{ row, track: row.count === 1 || isClose ? main.track : undefined }, ...others];
  });
}
