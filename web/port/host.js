// The browser as the operating system of Taut's C code: the other side of host.h, and the few calls
// of WASI that read and write open files. The files are bytes in memory, and have no paths.

const MOST_BYTES = 500e6; // of a table, as it is given and once it is unpacked

// In utf8proc's order.
const CATEGORIES = ("Cn Lu Ll Lt Lm Lo Mn Mc Me Nd Nl No Pc Pd Ps Pe Pi Pf Po Sm Sc Sk So Zs Zl " +
  "Zp Cc Cf Cs Co").split(" ").map((name) => new RegExp(`\\p{${name}}`, "u"));

const utf8 = { encoder: new TextEncoder(), decoder: new TextDecoder("utf-8", { ignoreBOM: true }) };

class TooLarge extends Error {
  message = `the table takes more than ${MOST_BYTES / 1e6} MB, which is the limit in a browser`;
}

// The page holds the WebAssembly compressed, in base 64.
async function compileLibrary(base64) {
  const packed = new Blob([Uint8Array.from(atob(base64), (digit) => digit.charCodeAt(0))]);
  const unpacked = new Response(packed.stream().pipeThrough(new DecompressionStream("gzip")));
  return WebAssembly.compile(await unpacked.arrayBuffer());
}

// The length and the text of a start of `bytes` that is whole, valid characters. A decoder does not
// say where it failed, so this steps back over a character that was cut, and then further.
function decodeStart(encoding, bytes) {
  for (let length = bytes.length, tries = 1; length > 0; tries++) {
    try {
      const decoder = new TextDecoder(encoding, { fatal: true, ignoreBOM: true });
      return [length, decoder.decode(bytes.subarray(0, length))];
    } catch {
      length = tries % 4 === 0 && length > 8 ? length >> 1 : length - 1;
    }
  }
  return [0, ""];
}

// One run of the C code, with memory of its own.
class Host {
  files = [null, null, null]; // by descriptor; there are no standard streams
  outputs = {}; // by name: the pieces that were written
  onProgress = () => {};

  static async start(module) {
    const host = new Host();
    const imports = { env: {}, wasi_snapshot_preview1: {} };
    for (const { module: group, name } of WebAssembly.Module.imports(module)) {
      imports[group][name] = host[name]?.bind(host) ?? (() => {
        throw new Error(`the page has no ${name}`);
      });
    }
    host.exports = (await WebAssembly.instantiate(module, imports)).exports;
    host.exports._initialize();
    return host;
  }

  // ---- Memory. It moves when it grows, so no view of it is kept. Addresses arrive signed. ----

  bytes(address, length) {
    return new Uint8Array(this.exports.memory.buffer, address >>> 0, length);
  }

  fields(address) {
    return new DataView(this.exports.memory.buffer, address >>> 0);
  }

  string(address) {
    const rest = this.bytes(address);
    return utf8.decoder.decode(rest.subarray(0, rest.indexOf(0)));
  }

  // Copies the words into the C code's memory, each with its terminator.
  pass(...words) {
    const encoded = utf8.encoder.encode(words.map((word) => `${word}\0`).join(""));
    const address = this.exports.malloc(encoded.length);
    this.bytes(address).set(encoded);
    return address;
  }

  // ---- Files ----

  open(bytes) {
    return this.files.push({ bytes, size: bytes.length }) - 1;
  }

  host_scratch_file() {
    return this.open(new Uint8Array());
  }

  host_copy_descriptor(fd) {
    return this.files.push(this.files[fd]) - 1;
  }

  // The first of a list of buffers, which is all that the library passes.
  buffer(list) {
    return this.bytes(this.fields(list).getUint32(0, true), this.fields(list).getUint32(4, true));
  }

  answer(address, count) {
    this.fields(address).setUint32(0, count, true);
    return 0;
  }

  fd_pread(fd, list, _, offset, count) {
    const { bytes, size } = this.files[fd];
    const room = this.buffer(list);
    const piece = bytes.subarray(Number(offset), Math.min(size, Number(offset) + room.length));
    room.set(piece);
    return this.answer(count, piece.length);
  }

  // Only an empty file is read as a stream.
  fd_read(fd, list, _, count) {
    return this.answer(count, 0);
  }

  fd_write(fd, list, _, count) {
    const file = this.files[fd];
    const piece = this.buffer(list);
    const size = file.size + piece.length;
    if (size > MOST_BYTES) throw new TooLarge();
    if (size > file.bytes.length) {
      const larger = new Uint8Array(Math.min(2 * size, MOST_BYTES));
      larger.set(file.bytes);
      file.bytes = larger;
    }
    file.bytes.set(piece, file.size);
    file.size = size;
    return this.answer(count, piece.length);
  }

  // The library asks only where a file that it was given stands.
  fd_tell(fd, position) {
    this.bytes(position, 8).fill(0);
    return 0;
  }

  fd_filestat_get(fd, status) {
    const [STATUS_BYTES, TYPE_AT, SIZE_AT, REGULAR_FILE] = [64, 16, 32, 4];
    this.bytes(status, STATUS_BYTES).fill(0)[TYPE_AT] = REGULAR_FILE;
    this.fields(status).setUint32(SIZE_AT, this.files[fd].size, true);
    return 0;
  }

  fd_close(fd) {
    this.files[fd] = null;
    return 0;
  }

  // There are no folders.
  fd_prestat_get() {
    const NO_SUCH_DESCRIPTOR = 8;
    return NO_SUCH_DESCRIPTOR;
  }

  // The environment is empty.
  environ_sizes_get(count, size) {
    return this.answer(count, 0) + this.answer(size, 0);
  }

  environ_get() {
    return 0;
  }

  // expat salts its hash tables with this.
  random_get(address, length) {
    crypto.getRandomValues(this.bytes(address, length));
    return 0;
  }

  // ---- Text ----

  host_knows_encoding(name) {
    try {
      return Boolean(new TextDecoder(this.string(name)));
    } catch {
      return false;
    }
  }

  host_decode(encoding, input, inputSize, out, outSize) {
    const MOST_GROWTH = 3;
    const [available, room] = [inputSize, outSize].map((at) => this.fields(at).getUint32(0, true));
    const bytes = this.bytes(input, Math.min(available, Math.floor(room / MOST_GROWTH)));
    const [taken, text] = decodeStart(this.string(encoding), bytes);
    this.answer(inputSize, taken);
    this.answer(outSize, utf8.encoder.encodeInto(text, this.bytes(out, room)).written);
  }

  host_category(character) {
    const text = character < 0 ? "" : String.fromCodePoint(character);
    return Math.max(CATEGORIES.findIndex((category) => category.test(text)), 0);
  }

  host_normalise(address, length, compatible, foldCase, out, room) {
    const form = compatible ? "NFKC" : "NFC";
    const text = utf8.decoder.decode(this.bytes(address, length)).normalize(form);
    const cased = foldCase ? text.toUpperCase().toLowerCase().normalize(form) : text;
    const encoded = utf8.encoder.encode(cased);
    if (encoded.length <= room) this.bytes(out).set(encoded);
    return encoded.length;
  }

  // ---- The pages' calls ----

  host_output(name, address, length) {
    (this.outputs[this.string(name)] ??= []).push(this.bytes(address, length).slice());
  }

  host_progress(pass, share) {
    this.onProgress(pass, share);
  }

  // Runs a job of calls/calls.h. `table` is {name, bytes}, and `options` are [name, value] pairs.
  // Gives its outputs, as Blobs by name, or else {failure}.
  async run(table, { job, formula = "", column = "", options = [] }) {
    const settings = this.pass(...options.flatMap(([name, value = ""]) => [name, value]), "");
    const words = [table.name, job, formula, column].map((word) => this.pass(word));
    const done = this.exports.run_job(this.open(table.bytes), ...words, settings);
    const pieces = Object.entries(this.outputs);
    const outputs = Object.fromEntries(pieces.map(([name, bytes]) => [name, new Blob(bytes)]));
    this.outputs = {};
    if (done) return outputs;
    return { failure: { message: await outputs.message.text(), hint: await outputs.hint.text() } };
  }
}
