import { buffer } from "node:stream/consumers";
import { UsageError } from "../base/errors.js";
import { NOT_TEXT, textIn } from "../base/text-file.js";

const MAX_BYTES = 1024 * 1024;

/** A task, a goal or feedback as it was given on the command line, where `-` stands for stdin. */
export async function requestFrom(given: string, subject: string): Promise<string> {
  const text = given === "-" ? textIn(await buffer(limited(subject))) : given;
  if (text === undefined) throw new UsageError("usage", `${subject} on stdin ${NOT_TEXT}`);
  if (!text.trim()) throw new UsageError("missing_task", `${subject} is blank`);
  return given === "-" ? text.trim() : text;
}

async function* limited(subject: string): AsyncGenerator<Buffer> {
  let length = 0;
  for await (const chunk of process.stdin) {
    length += chunk.length;
    if (length > MAX_BYTES) throw new UsageError("usage", `${subject} on stdin is larger than the limit of 1 MiB`);
    yield chunk;
  }
}
