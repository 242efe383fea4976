// Git's long-running filter (gitattributes(5)) for LFS files. Git LFS itself would obey a `.lfsconfig` that a command
// had written, and download from where it said. This reads no config, starts no program and opens no connection.
import { createHash, randomUUID } from "node:crypto";
import fs from "node:fs";
import { dirname, join } from "node:path";
import { absentListIn, objectPath, pointerTo, readPointer } from "./lfs.js";

const MAX_PACKET = 65_516;
const MAX_POINTER = 1024;

const [notes = "", ownStore = "", ...otherStores] = process.argv.slice(2);

function read(length: number): Buffer {
  const bytes = Buffer.allocUnsafe(length);
  for (let at = 0; at < length; ) {
    const count = fs.readSync(0, bytes, at, length - at, null);
    // Git closes the pipe when it has no more files.
    if (!count) process.exit(0);
    at += count;
  }
  return bytes;
}

/** Up to the next flush. */
function* packets(): Generator<Buffer> {
  for (;;) {
    const length = Number.parseInt(read(4).toString(), 16);
    if (!length) return;
    yield read(length - 4);
  }
}

function send(parts: Iterable<Buffer | string>): void {
  for (const part of parts) {
    const bytes = typeof part === "string" ? Buffer.from(part) : part;
    fs.writeFileSync(1, Buffer.concat([Buffer.from((bytes.length + 4).toString(16).padStart(4, "0")), bytes]));
  }
  fs.writeFileSync(1, "0000");
}

function* chunksOf(path: string): Generator<Buffer> {
  const [file, chunk] = [fs.openSync(path, "r"), Buffer.allocUnsafe(MAX_PACKET)];
  for (let count = fs.readSync(file, chunk); count; count = fs.readSync(file, chunk)) yield chunk.subarray(0, count);
  fs.closeSync(file);
}

function reply(content: Iterable<Buffer | string>): void {
  send(["status=success\n"]);
  send(content);
  send([]);
}

const stored = (oid: string, size: number): string | undefined =>
  [ownStore, ...otherStores]
    .map((store) => objectPath(store, oid))
    .find((path) => fs.statSync(path, { throwIfNoEntry: false })?.size === size);

function smudge(path: string): void {
  const parts = [...packets()];
  const content = Buffer.concat(parts);
  const pointer = readPointer(content.toString("latin1", 0, MAX_POINTER));
  const object = pointer && stored(pointer.oid, pointer.size);
  if (!object) fs.mkdirSync(notes, { recursive: true });
  if (pointer && !object) fs.appendFileSync(absentListIn(notes), `${path}\0`);
  // A file that was committed whole must not look changed merely because it would now become a pointer.
  if (!pointer) fs.writeFileSync(join(notes, createHash("sha256").update(content).digest("hex")), "");
  reply(object ? chunksOf(object) : parts);
}

function clean(): void {
  const temporary = join(ownStore, "tmp", randomUUID());
  fs.mkdirSync(dirname(temporary), { recursive: true });
  const [file, hash] = [fs.openSync(temporary, "wx"), createHash("sha256")];
  try {
    for (const part of packets()) {
      hash.update(part);
      fs.writeFileSync(file, part);
    }
    const [oid, { size }] = [hash.digest("hex"), fs.fstatSync(file)];
    const isPointer = size < MAX_POINTER && readPointer(fs.readFileSync(temporary, "latin1"));
    const staysAsItIs = !size || isPointer || fs.existsSync(join(notes, oid));
    if (!staysAsItIs && !stored(oid, size)) {
      fs.mkdirSync(dirname(objectPath(ownStore, oid)), { recursive: true });
      fs.renameSync(temporary, objectPath(ownStore, oid));
    }
    reply(staysAsItIs ? chunksOf(temporary) : [pointerTo(oid, size)]);
  } finally {
    fs.closeSync(file);
    fs.rmSync(temporary, { force: true });
  }
}

const lines = (): string[] => [...packets()].map((line) => line.toString().replace(/\n$/, ""));

lines();
send(["git-filter-server\n", "version=2\n"]);
lines();
send(["capability=clean\n", "capability=smudge\n"]);
for (;;) {
  const [command, path = ""] = lines();
  if (command === "command=clean") clean();
  else smudge(path.slice("pathname=".length));
}
