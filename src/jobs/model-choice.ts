import type { ModelOptions } from "../providers/model.js";
import type { ServerName } from "../wires/chat/quirks.js";

/** All that is needed to make the same model again. It holds no key, so a job can store it. */
export interface ModelChoice extends Pick<ModelOptions, "price" | "contextWindow" | "extraBody"> {
  /** `PROVIDER:ID`. */
  model: string;
  baseUrl?: string;
  server?: ServerName;
  maxOutputTokens?: number;
  maxOutputTokensCeiling?: number;
  stall?: number;
  /** An untrusted file chose the server, so it gets no key, whichever process runs the job. */
  withoutKey?: boolean;
}

/** Base URLs that hold a secret, by the form of them that jobs store. They last as long as the process. */
const fullUrls = new Map<string, string>();
const SECRET_PARAMETER = /key|token|secret|pass|pwd|credential|^sig|^auth/i;

/** The URL without its password and its secret parameters. Jobs in this process still get the whole of it. */
export function storableUrl(full: string): string {
  if (!URL.canParse(full)) return full;
  const url = new URL(full);
  const secret = [...url.searchParams.keys()].filter((name) => SECRET_PARAMETER.test(name));
  if (!url.username && !url.password && !secret.length) return full;
  [url.username, url.password] = ["", ""];
  for (const name of secret) url.searchParams.delete(name);
  fullUrls.set(url.href, full);
  return url.href;
}

/** A choice of model for a job's payload. */
export const storableModel = (choice: ModelChoice): ModelChoice => ({
  ...choice,
  baseUrl: choice.baseUrl && storableUrl(choice.baseUrl),
});

/** A stored choice, with the secrets of its URL if this process was given them. */
export const withFullUrl = (choice: ModelChoice): ModelChoice => ({
  ...choice,
  baseUrl: fullUrls.get(choice.baseUrl ?? "") ?? choice.baseUrl,
});
