// node perfetto_query.js ENGINE_FOLDER TRACE SQL
// Loads TRACE into Perfetto's trace processor, as its web page does, and prints the one text that SQL gives.

const fs = require("fs");
const vm = require("vm");
const [engine, trace, sql] = process.argv.slice(2);

const varint = (n) => (n < 128 ? [n] : [(n % 128) + 128, ...varint(Math.floor(n / 128))]);
const number = (field, value) => Buffer.from([...varint(field * 8), ...varint(value)]);
const bytes = (field, data) => Buffer.concat([Buffer.from([...varint(field * 8 + 2), ...varint(data.length)]), data]);

// The engine is built to be a web worker.
Object.assign(globalThis, {
  self: globalThis,
  location: { href: "" },
  importScripts() {},
  XMLHttpRequest: class {
    open(method, name) { this.response = fs.readFileSync(`${engine}/${name}`); }
    send() {}
  },
});
vm.runInThisContext(fs.readFileSync(`${engine}/engine_bundle.js`, "utf8"));

setTimeout(() => {
  const replies = [];
  const port = { postMessage: (data) => replies.push(Buffer.from(data)) };
  self.onmessage({ data: port });
  // The numbers are those of TraceProcessorRpc in Perfetto's trace_processor.proto.
  const requests = [
    [number(2, 1), bytes(101, fs.readFileSync(trace))],
    [number(2, 2)],
    [number(2, 3), bytes(103, bytes(1, Buffer.from(`select '<' || '<' || (${sql}) || '>' || '>' as answer`)))],
  ];
  requests.forEach((fields, order) => port.onmessage({ data: bytes(1, Buffer.concat([number(1, order), ...fields])) }));
  const reply = Buffer.concat(replies).toString();
  const answer = reply.match(/<<(.*)>>/s);
  console.log(answer ? answer[1] : reply);
  process.exit(answer ? 0 : 1);
});
