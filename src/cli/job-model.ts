import type { Model } from "../providers/model.js";
import { createModel, type ModelChoice } from "./model-choice.js";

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

const models = new Map<string, Promise<Model>>();

/** The model that a job's payload names, with the key from this process's environment. Jobs share its connections. */
export function modelForJob(choice: ModelChoice): Promise<Model> {
  const whole = { ...choice, baseUrl: fullUrls.get(choice.baseUrl ?? "") ?? choice.baseUrl };
  const key = JSON.stringify(whole);
  const model = models.get(key) ?? createModel(whole);
  // A replay keeps its place in the recording, so each job needs its own.
  if (!choice.model.startsWith("replay:")) models.set(key, model);
  return model;
}
