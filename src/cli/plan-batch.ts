// Turns what `unloop run` was asked into jobs. Everything that can be refused is refused here, before any work.
import { existsSync } from "node:fs";
import { isAbsolute, join, relative, resolve } from "node:path";
import { resolveLimits } from "../agent/limits.js";
import { newRunId } from "../agent/run-agent.js";
import type { Workplace } from "../coding/assignment.js";
import { tryGit } from "../coding/git.js";
import { checkSandbox, type SandboxSettings } from "../coding/sandbox.js";
import type { Source } from "../coding/source.js";
import { isInside } from "../coding/tools/paths.js";
import { DEFAULT_RETRIES } from "../queue/batches.js";
import type { BatchSettings, NewJob } from "../queue/job.js";
import { clip } from "../reading/clip.js";
import { UsageError } from "../recovery/usage-error.js";
import { CODING_EXTRAS } from "./coding-extras.js";
import type { CodingPayload } from "./coding-job.js";
import type { Config } from "./config.js";
import { modelForJob, storableModel } from "./job-model.js";
import type { MergePayload } from "./merge-job.js";
import { chooseLimits, chooseModel, type ModelFlags } from "./model-choice.js";
import { type BatchLimitFlags, batchLimits, type PoolFlags } from "./serve-jobs.js";
import type { TasksFile } from "./tasks-file.js";

export interface RunFlags extends ModelFlags, PoolFlags, BatchLimitFlags {
  repo: string;
  remote?: string;
  tasks?: string;
  setup?: string;
  copy?: string[];
  verify?: string;
  protect?: string[];
  allowEmpty?: boolean;
  allowRemovingTests?: boolean;
  requireProof?: boolean;
  mergeInto?: string;
  retries?: number;
  sandbox?: boolean;
  allowHost?: string[];
  detach?: boolean;
}

export interface Order {
  file: TasksFile;
  flags: RunFlags;
  config: Config;
  source: Source;
  /** The root of the user's checkout, unless only a URL was given. */
  root?: string;
}

export async function planBatch(order: Order): Promise<{ jobs: NewJob[]; settings: Partial<BatchSettings> }> {
  const { file, flags, config, source } = order;
  const choice = storableModel(chooseModel(flags, config));
  const model = await modelForJob(choice);
  const limits = batchLimits(flags, config.batchLimits);
  resolveLimits(limits, model);
  const common = await workplaceFor(order);
  const { extras, isLocal } = await extrasFor(order);
  const portable = source.isRemote && !common.copy && !isLocal && !/^(?:replay|local):/.test(choice.model);
  const requireProof = flags.requireProof ?? config.requireProof;
  const into = flags.mergeInto;
  const ids = new Map(file.tasks.map(({ id }) => [id, { coding: newRunId(), merge: newRunId() }]));
  const jobs = file.tasks.flatMap(({ id: task, prompt, needs = [], verify, ...own }): NewJob[] => {
    const workplace = { ...common, limits: resolveLimits({ ...common.limits, ...own.limits }, model) };
    if (requireProof && !verify && !common.verify.length)
      throw new UsageError("usage", `--require-proof needs a verify command, and the task "${task}" has none`);
    const payload: CodingPayload = {
      version: 2,
      model: choice,
      workplace: {
        ...workplace,
        verify: verify ? [verify] : common.verify,
        protect: [...(common.protect ?? []), ...(own.protect ?? [])],
      },
      task: {
        prompt,
        allowEmpty: own.allowEmpty ?? flags.allowEmpty,
        allowRemovingTests: own.allowRemovingTests ?? flags.allowRemovingTests,
        requireProof,
      },
      extras,
    };
    const { coding: id = "", merge } = ids.get(task) ?? {};
    const label = clip(flags.tasks ? `${task}: ${prompt}` : prompt, 120);
    // When tasks are merged, a dependant starts from the branch, where conflicts have been resolved.
    const before = needs.map((need) => ids.get(need)?.[into ? "merge" : "coding"] ?? "");
    const job = { id, kind: "coding", task, label, portable, payload, needs: before };
    if (!into) return [job];
    const checks = [...new Set([...payload.workplace.verify, ...common.verify])];
    const merging: MergePayload = {
      version: 2,
      model: choice,
      workplace: { ...workplace, verify: checks },
      merge: { into, prompt },
    };
    const lane = JSON.stringify([source.location, into]);
    return [
      job,
      {
        id: merge,
        kind: "merge",
        task,
        label: `${task} into ${into}`,
        portable,
        payload: merging,
        needs: [id],
        stepOf: id,
        lane,
      },
    ];
  });
  // Nobody is waiting for a detached task, so even a lone one is treated as part of a batch.
  const unattended = flags.detach && { pauses: true, retries: DEFAULT_RETRIES };
  const retries = flags.retries ?? config.retries;
  return {
    jobs,
    settings: {
      ...unattended,
      parallel: flags.parallel ?? config.parallel,
      limits,
      ...(retries !== undefined && { retries }),
    },
  };
}

async function workplaceFor({ file, flags, config, source, root }: Order): Promise<Workplace> {
  const verify = flags.verify ?? file.verify ?? config.verify;
  const sandbox = sandboxFor(flags, config.sandbox ?? {}, root ?? ".");
  const paths = await ignoredPaths(flags.copy ?? file.copy ?? config.copy ?? [], root);
  await checkSandbox(sandbox);
  return {
    source,
    setup: flags.setup ?? file.setup ?? config.setup,
    copy: root && paths.length ? { from: root, paths } : undefined,
    verify: verify ? [verify] : [],
    protect: [...(config.protect ?? []), ...(file.protect ?? []), ...(flags.protect ?? [])],
    timeoutMs: config.verifyTimeout,
    passEnv: config.passEnv,
    sandbox,
    limits: chooseLimits(flags, config),
    policy: config.policy,
  };
}

function sandboxFor(flags: RunFlags, given: SandboxSettings, root: string): SandboxSettings {
  const allowHosts = [...(given.allowHosts ?? []), ...(flags.allowHost ?? [])];
  // The sandbox would refuse these, and by default that means running without it.
  const bad = allowHosts.find(
    (host) => !/^(?:localhost|(?:\*\.[\w-]+|[\w-]+)(?:\.[\w-]+)+)(?::[1-9]\d{0,4})?$/.test(host),
  );
  if (bad !== undefined)
    throw new UsageError(
      "invalid_host",
      `"${bad}" is no host to allow: write a name such as example.com or *.example.com`,
    );
  const absolute = (paths?: string[]) => paths?.map((path) => (path.startsWith("~/") ? path : resolve(root, path)));
  return {
    mode: flags.sandbox === undefined ? given.mode : flags.sandbox ? "required" : "off",
    allowHosts,
    allowWrite: absolute(given.allowWrite),
    allowRead: absolute(given.allowRead),
    denyRead: absolute(given.denyRead),
  };
}

async function ignoredPaths(written: string[], root: string | undefined): Promise<string[]> {
  const paths = new Set<string>();
  for (const path of written) {
    const refuse = (problem: string) =>
      new UsageError("invalid_copy", `cannot copy ${path} into workspaces: ${problem}`);
    if (!root) throw refuse("the repository is a URL, and has no ignored files");
    const full = join(root, path);
    if (isAbsolute(path) || !isInside(root, full) || /\p{Cc}/u.test(path))
      throw refuse("give a path inside the repository, from its root");
    if (!existsSync(full)) throw refuse("it does not exist");
    if ((await tryGit(root, ["check-ignore", "--quiet", "--", full])).exitCode !== 0)
      throw refuse("git does not ignore it");
    paths.add(relative(root, full));
  }
  return [...paths].filter((path) => ![...paths].some((other) => path.startsWith(`${other}/`)));
}

async function extrasFor({ flags, config }: Order): Promise<{ extras: CodingPayload["extras"]; isLocal: boolean }> {
  const extras: CodingPayload["extras"] = {};
  let isLocal = false;
  for (const [name, extra] of Object.entries(CODING_EXTRAS)) {
    const settings = await extra.settings(flags, config);
    if (settings === undefined) continue;
    extras[name] = settings;
    isLocal ||= Boolean(extra.isLocal);
  }
  return { extras, isLocal };
}
