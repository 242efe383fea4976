/** Queues one more run of a finished task, with a person's feedback. */
import { UsageError } from "../base/errors.js";
import { asArray, asString } from "../base/json.js";
import { git } from "../coding/git.js";
import { Repository } from "../coding/repository.js";
import type { Revision } from "../coding/revision.js";
import type { Journal } from "../journal/journal.js";
import { MASK } from "../journal/mask-named.js";
import { addBatch, readBatch, settingsOf } from "../queue/batches.js";
import { retryJobs } from "../queue/control.js";
import { findJobs } from "../queue/find-jobs.js";
import type { Payload } from "../queue/job.js";
import { readJob, type StoredJob as Stored } from "../queue/read-job.js";
import { queueDb } from "../queue/tables.js";
import { totalUsage } from "../recovery/spending.js";
import type { CodingPayload } from "./coding-job.js";
import { jobsOfTask } from "./plan-batch.js";
import { revisionsOf } from "./revisions-of.js";

type StoredJob = Stored<CodingPayload>;

/** `change` applies what the user gave anew. Returns the batch to serve, and the job in it. */
export async function queueRevision(
  journal: Journal,
  name: string,
  feedback: string,
  change: (payload: CodingPayload) => Promise<CodingPayload>,
): Promise<{ batch: string; job: string }> {
  const refuse = (problem: string) => new UsageError("not_revisable", `${name} ${problem}`);
  const stored = await latestJobOf(journal, name, refuse);
  const { job, payload: earlier } = stored;
  if (["queued", "running", "blocked"].includes(job.state) || !stored.result)
    throw refuse(
      `has not finished: it is ${job.state}. To ${job.state === "cancelled" ? "run it: unloop retry" : "follow it: unloop status"} ${job.id}`,
    );
  if (!earlier)
    throw refuse(
      "was finished by an older unloop, which kept none of its settings. Start a task with --base and its branch",
    );
  const { revision, isOwn } = await revisionOf(journal, stored, feedback, refuse);
  const task = { ...earlier.task, revision, requireProof: isOwn && earlier.task.requireProof };
  const payload = await change({ ...earlier, task });
  const { setup, verify } = payload.workplace;
  if ([setup, ...verify].some((command) => command?.includes(MASK)))
    throw refuse("had a secret in its setup or verify, which was not kept. Give --setup or --verify again");
  if (job.state !== "succeeded") {
    // In its own batch, so that the tasks which it blocked can follow.
    const [, merging] = jobsOfTask(payload, { task: job.task });
    const revise = async (given: Payload) =>
      "task" in given ? payload : "merge" in given && merging ? merging.payload : given;
    await retryJobs(journal, [job.id], { afresh: true, only: true, revise });
    return { batch: job.batch_id, job: job.id };
  }
  const db = queueDb(journal);
  const first = await db.selectFrom("jobs").select("batch_id").where("id", "=", revision.firstJob).executeTakeFirst();
  const singledOutIn = first?.batch_id ?? job.batch_id;
  const { parallel } = settingsOf(await readBatch(db, singledOutIn));
  const jobs = jobsOfTask(payload, { task: job.task, label: job.label ?? job.task }).map((one) => ({
    ...one,
    singledOutIn,
  }));
  return { batch: await addBatch(journal, jobs, { parallel }), job: jobs[0]?.id ?? "" };
}

/** Any id of a task stands for its latest revision. */
async function latestJobOf(journal: Journal, name: string, refuse: (problem: string) => Error): Promise<StoredJob> {
  const found = await findJobs(journal, name);
  const [id, rival] = new Set(found.map((job) => job.step_of ?? job.id));
  if (!id || rival) throw refuse("is a batch of several tasks: name one of them");
  const named = await readJob<CodingPayload>(journal, id);
  if (named.job.kind !== "coding") throw refuse("is no coding task");
  return (await revisionsOf(journal, named))[0] ?? named;
}

/** `isOwn` is false once people have added to accepted work, which then is the starting point. */
async function revisionOf(
  journal: Journal,
  { job, result, payload }: StoredJob,
  feedback: string,
  refuse: (problem: string) => Error,
) {
  const { task, workplace } = payload as CodingPayload;
  const { status, errors: [cause] = [], usage, details = {} } = result ?? {};
  const before = task.revision;
  const made = asArray(details.commits).map(String);
  const branch = asString(details.branch) ?? before?.branch;
  const repository = await Repository.open(workplace.source, journal.home);
  const [last] = details.branch ? made : (before?.commits ?? []);
  const tip = branch && ((await repository.tipOf(branch)) ?? last);
  if (tip && (await repository.isCheckedOut(branch, tip)))
    throw refuse(`is on the branch ${branch}, which is checked out and is never moved under you. Switch away from it`);
  const parentOf = async (commit: string) => /^parent (\w+)/m.exec(await repository.messageOf(commit))?.[1];
  const words = ["diff-tree", "-r", "-z", "--name-only", last ?? "", tip || "", "--"];
  const added = last && tip && tip !== last ? (await git(repository.root, words)).split("\0").filter(Boolean) : [];
  const isOwn = tip === last || status !== "succeeded";
  const revision: Revision = {
    feedback: [...(before?.feedback ?? []), feedback],
    firstJob: before?.firstJob ?? job.id,
    run: job.run_id,
    cause: cause && (cause.class === "verify_failed" ? "verify failed" : cause.message),
    usage: totalUsage([before?.usage, usage]),
    branch,
    byPeople: [...new Set([...(before?.byPeople ?? []), ...added])],
    commits: tip ? [tip] : details.commits ? made : (before?.commits ?? []),
    since: isOwn ? (before?.since ?? (branch && last ? await parentOf(last) : undefined)) : tip,
  };
  return { revision, isOwn };
}
