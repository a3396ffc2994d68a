// Figures and items in words. All of it becomes text nodes, never markup.
const timeUnits = [
  [1e9, "s"],
  [1e6, "ms"],
  [1e3, "us"],
  [1, "ns"],
];

function inUnits(value, units) {
  const [size, name] = units.find(([least]) => value >= least * 0.9995) ?? units.at(-1);
  const scaled = value / size;
  return `${scaled.toFixed(size === 1 || scaled >= 99.95 ? 0 : scaled >= 9.995 ? 1 : 2)} ${name}`;
}
const duration = (ns) => inUnits(ns, timeUnits);
const size = (bytes) =>
  inUnits(bytes, [
    [1e12, "TB"],
    [1e9, "GB"],
    [1e6, "MB"],
    [1e3, "kB"],
    [1, "B"],
  ]);
const percent = (share) => `${Math.round(share * 100)}%`;
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const rankName = (number) => (number < 0 ? "an unknown rank" : `rank ${number}`);
const listed = (parts) => new Intl.ListFormat("en-GB").format(parts);

// In seconds, with the digits that tell moments `resolution` apart.
function moment(ns, resolution) {
  return (ns / 1e9).toFixed(Math.min(9, Math.max(0, Math.ceil(9 - Math.log10(Math.max(resolution, 1))))));
}

function siteName(site) {
  const [name, place] = data.sites[site];
  return place ? `${name} in ${place}` : name;
}

function mixInWords(mix) {
  return mix
    .filter(([, share]) => share >= 0.005)
    .sort((a, b) => b[1] - a[1])
    .map(([one, share]) => data.states[one].label + (share < 0.995 ? ` ${percent(share)}` : ""))
    .join(", ");
}

function messagesInWords(call) {
  const most = 4;
  const parts = call.messages
    .slice(0, most)
    .map(
      ({ message, sends }) =>
        `${size(message.bytes)} ${sends ? `to ${rankName(message.to)}` : `from ${rankName(message.from)}`}`,
    );
  if (call.messages.length > most) parts.push(`${call.messages.length - most} more`);
  if (parts.length) return `${parts.length > 1 ? "Messages" : "Message"}: ${listed(parts)}.`;
  const mean = data.sites[call.site][2];
  // A file's bytes are not those of its collective.
  if (call.collective && (call.collective.sent || call.collective.received || !mean)) {
    const { sent, received, root } = call.collective;
    return `Collective${root < 0 ? "" : `, with ${rankName(root)} as its root`}: ${size(sent)} sent, ${size(received)} received.`;
  }
  return mean ? `Such calls move ${size(mean)} on average.` : "";
}

function callInWords(call) {
  const [waiting, moving] = call.parts;
  const whom = call.awaited < 0 ? "" : ` for ${rankName(call.awaited)}`;
  const wait =
    waiting.to > waiting.from
      ? `It waited ${duration(waiting.to - waiting.from)}${whom}, and then took ${duration(moving.to - moving.from)}`
      : call.mayHaveWaited
        ? "The trace does not show whether it waited"
        : "It waited for no other rank";
  return [
    siteName(call.site),
    messagesInWords(call),
    `${wait} (${mixInWords(moving.mix)}).`,
    call.isPoll ? "Polls or probes in a row, with the call that ends them, are drawn as one call." : "",
  ];
}

function placesOf(gap) {
  return gap.places ? pairs(gap.places.slice(1)).map(([place, share]) => [data.places[place], share]) : [];
}

function gapInWords(gap) {
  const places = placesOf(gap)
    .map(([name, share]) => (share < 100 ? `${name} (${share}%)` : name))
    .join("; ");
  const { mix } = gap.parts[0];
  return [
    `Outside MPI, before ${gap.next === null ? "the end" : siteName(gap.next)}`,
    places && `${gap.places[0] ? "No sample fell into it. Such gaps are in" : "In"} ${places}.`,
    mix.length > 1 ? `${mixInWords(mix)}.` : "",
  ];
}

function endInWords({ stuck }) {
  if (!stuck) return ["MPI_Finalize"];
  if (stuck.site === undefined) return [`Stopped ${stuck.place}`];
  const whom = stuck.anySource ? "any rank" : listed(stuck.awaited.map(rankName));
  return [
    siteName(stuck.site),
    `It ${data.isLive ? "has not" : "never"} returned${whom ? `: it waits for ${whom}` : ""}.`,
  ];
}

// A heading, and then sentences.
function describe(item) {
  const length = item.to - item.from;
  const when = `${duration(length)} from ${moment(item.from, Math.min(length, data.columnWidth) / 10)} s`;
  if (item.kind === "gpu")
    return [`GPU of rank ${item.rank}`, `It ran kernels for ${item.percent}% of the ${when}.`];
  if (item.kind === "slice") {
    const [{ mix, critical }] = item.parts;
    return [
      `${item.row.name}: a slice of ${when}`,
      `${mixInWords(mix) || "Not running"}.`,
      item.site < 0 ? "" : `Longest call: ${siteName(item.site)}.`,
      critical ? `The critical path is here for ${percent(critical)} of it.` : "",
    ].filter(Boolean);
  }
  const { rank, thread, held } = item.track;
  const [what, ...more] = {
    call: callInWords,
    gap: gapInWords,
    end: () => endInWords(rank),
    init: () => ["MPI_Init"],
    launch: () => ["Before MPI_Init"],
  }[item.kind](item);
  const who = `Rank ${rank.number}${thread ? `, thread ${thread},` : ""}${"host" in rank ? ` on ${data.places[rank.host]}` : ""}`;
  const edges = data.windows.length
    ? data.windows
    : held.filter(([from, to]) => from === data.from || to === data.to);
  const isCut = data.isCut && edges.some(([from, to]) => item.from === from || item.to === to);
  const critical = !item.parts.at(-1).critical
    ? ""
    : item.ready > item.from
      ? " The critical path goes on from the end of its wait."
      : " It is on the critical path.";
  return [what, `${who}: ${isCut ? "at least " : ""}${when}.${critical}`, ...more].filter(Boolean);
}

// What is written on an item that has room.
function labelOf(item) {
  const stuck = item.track?.rank.stuck;
  switch (item.kind) {
    case "call":
      return data.sites[item.site][0];
    case "gap":
      return placesOf(item)[0]?.[0] ?? (item.next === null ? "" : `before ${siteName(item.next)}`);
    case "init":
      return "MPI_Init";
    case "end":
      return !stuck ? "MPI_Finalize" : stuck.site === undefined ? stuck.place : siteName(stuck.site);
    default:
      return "";
  }
}

// About the view's middle, as much as a page of its own can hold call by call. Only a window has calls.
function partToAskFor({ from, to }) {
  let middle = (from + to) / 2;
  const distance = ([begin, end]) => Math.max(begin - middle, middle - end);
  const window = data.windows.reduce((a, b) => (distance(b) < distance(a) ? b : a), data.windows[0]) ?? [
    data.from,
    data.to,
  ];
  middle = Math.min(Math.max(middle, window[0]), window[1]);
  const around = (half) => [Math.max(window[0], middle - half), Math.min(window[1], middle + half)];
  const cost = ([begin, end]) =>
    data.costs.reduce((sum, own, i) => {
      const start = data.from + i * data.columnWidth;
      return (
        sum +
        (own * Math.max(0, Math.min(end, start + data.columnWidth) - Math.max(begin, start))) /
          data.columnWidth
      );
    }, 0);
  // A report needs more than one call to say anything.
  let half = Math.max(to - from, data.typical.to - data.typical.from) / 2;
  while (half > 1e3 && cost(around(half)) > data.budget / 2) half *= 0.8;
  const [begin, end] = around(half);
  // Rounded inwards, to stay in the window.
  const unit = 10 ** Math.max(0, Math.floor(Math.log10((end - begin) / 100)));
  const typed = (time, round) => moment(round(Math.max(0, time - data.zero) / unit) * unit, unit * 1.001);
  return `${data.trace} --from ${typed(begin, Math.ceil)} --to ${typed(end, Math.floor)}`;
}
