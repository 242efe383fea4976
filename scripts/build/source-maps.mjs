import { readFileSync, writeFileSync } from "node:fs";
import { decode, encode } from "@jridgewell/sourcemap-codec";

/** Keeps all that a map has of unloop's own source. Of a bundled package it keeps what a trace needs: files and lines. */
export function trimSourceMap(path) {
  const map = JSON.parse(readFileSync(path, "utf8"));
  const isOwn = map.sources.map((name) => !name.includes("node_modules/"));
  const isNeeded = ([, source, line], at, segments) =>
    isOwn[source] || source !== segments[at - 1]?.[1] || line !== segments[at - 1]?.[2];
  const mappings = encode(decode(map.mappings).map((segments) => segments.filter(isNeeded)));
  const sourcesContent = isOwn.map((own, at) => (own ? map.sourcesContent[at] : null));
  writeFileSync(path, JSON.stringify({ ...map, mappings, sourcesContent }));
}
