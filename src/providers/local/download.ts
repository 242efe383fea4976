import { createHash } from "node:crypto";
import { constants, existsSync } from "node:fs";
import { type FileHandle, mkdir, open, rename, rm } from "node:fs/promises";
import { dirname } from "node:path";
import { messageOf } from "../../base/errors.js";

export interface RemoteFile {
  url: string;
  bytes: number;
  sha256: string;
}

export interface DownloadOptions {
  signal?: AbortSignal;
  onProgress?(received: number, total: number): void;
}

/** Trying again may help, and goes on from the bytes that have arrived. */
export class BrokenDownload extends Error {}

/**
 * Fetches a file unless it is there. It gets its name only once its checksum is right. Every byte is written at its
 * own offset, so two processes that fetch it at once do not spoil it for each other.
 */
export async function download(remote: RemoteFile, path: string, options: DownloadOptions = {}): Promise<void> {
  if (existsSync(path)) return;
  const partPath = `${path}.part`;
  await mkdir(dirname(path), { recursive: true, mode: 0o700 });
  const part = await open(partPath, constants.O_RDWR | constants.O_CREAT);
  let sha256: string;
  try {
    const { size } = await part.stat();
    if (size < remote.bytes) await fetchRest(remote, part, size, options);
    sha256 = await checksumOf(part);
  } finally {
    await part.close();
  }
  if (sha256 !== remote.sha256) {
    await rm(partPath, { force: true });
    throw new Error(`${remote.url} does not have the SHA-256 that it should (${remote.sha256}), and was deleted`);
  }
  await rename(partPath, path).catch((error: unknown) => {
    if (!existsSync(path)) throw error;
  });
}

async function fetchRest(remote: RemoteFile, part: FileHandle, held: number, options: DownloadOptions): Promise<void> {
  const { url, bytes } = remote;
  const broken = (error: unknown): never => {
    const cause = error instanceof Error && error.cause ? error.cause : error;
    throw new BrokenDownload(`the download of ${url} broke off (${messageOf(cause)}), and can be resumed`, { cause });
  };
  const headers = held ? { range: `bytes=${held}-` } : undefined;
  const response = await fetch(url, { headers, signal: options.signal }).catch(broken);
  const reader = response.body?.getReader();
  if (!response.ok || !reader) {
    await reader?.cancel();
    if (response.status === 429 || response.status >= 500) broken(`HTTP ${response.status}`);
    throw new Error(`cannot download ${url}: HTTP ${response.status}`);
  }
  // A server that ignores the range sends the whole file.
  let offset = response.status === 206 ? held : 0;
  while (offset < bytes) {
    const { value } = await reader.read().catch(broken);
    if (!value) return broken(`it ended after ${offset} of ${bytes} bytes`);
    for (let at = 0; at < value.length; ) at += (await part.write(value, at, undefined, offset + at)).bytesWritten;
    offset += value.length;
    options.onProgress?.(Math.min(offset, bytes), bytes);
  }
  await reader.cancel();
}

async function checksumOf(file: FileHandle): Promise<string> {
  const hash = createHash("sha256");
  for await (const chunk of file.createReadStream({ start: 0, autoClose: false, highWaterMark: 1 << 20 }))
    hash.update(chunk);
  return hash.digest("hex");
}
