import { statSync } from "node:fs";
import { join, resolve } from "node:path";
import { UsageError } from "../../base/errors.js";
import { own } from "../../base/json.js";
import type { RemoteFile } from "./download.js";

const DEFAULT_NAME = "qwen3-4b";

/** Both are under Apache 2.0, and were trained on the `<tool_call>` dialect that the prompt teaches. */
const NAMED: Record<string, { repository: string; file: string } & Omit<RemoteFile, "url">> = {
  "qwen3-4b": {
    repository: "unsloth/Qwen3-4B-Instruct-2507-GGUF",
    file: "Qwen3-4B-Instruct-2507-Q4_K_M.gguf",
    bytes: 2_497_281_120,
    sha256: "3605803b982cb64aead44f6c1b2ae36e3acdb41d8e46c8a94c6533bc4c67e597",
  },
  "smollm3-3b": {
    repository: "ggml-org/SmolLM3-3B-GGUF",
    file: "SmolLM3-Q4_K_M.gguf",
    bytes: 1_915_305_312,
    sha256: "8334b850b7bd46238c16b0c550df2138f0889bf433809008cc17a8b05761863e",
  },
};

/** Where a model's file is, and where it comes from while it is not there yet. */
export interface ModelFile {
  id: string;
  path: string;
  remote?: RemoteFile;
}

/** A name stays as it is, and a path is made absolute, so that either means the same from any folder. */
export const stableName = (nameOrPath: string): string =>
  Object.hasOwn(NAMED, nameOrPath) ? nameOrPath : resolve(nameOrPath);

export function findSource(nameOrPath: string | undefined, folder: string): ModelFile {
  const id = nameOrPath || DEFAULT_NAME;
  const named = own(NAMED, id);
  if (named) {
    const { repository, file, ...facts } = named;
    const hub = (process.env.HF_ENDPOINT || "https://huggingface.co").replace(/\/+$/, "");
    return { id, path: join(folder, file), remote: { url: `${hub}/${repository}/resolve/main/${file}`, ...facts } };
  }
  const path = resolve(id);
  if (statSync(path, { throwIfNoEntry: false })?.isFile()) return { id: path, path };
  const names = Object.keys(NAMED).join(", ");
  throw new UsageError("invalid_model", `there is no file ${path}. A local model is a GGUF file, or one of: ${names}`);
}
