import { asArray, asString } from "../base/json.js";
import { failureOf } from "../coding/failure.js";
import { deliver } from "../coding/pull-request.js";
import { pullRequestBody } from "../coding/pull-request-text.js";
import { Repository } from "../coding/repository.js";
import { redactedJson } from "../journal/redact.js";
import { payloadOf } from "../queue/job.js";
import { readJob } from "../queue/read-job.js";
import { outcomeWithoutRun } from "../recovery/outcome.js";
import { totalUsage } from "../recovery/spending.js";
import type { CodingPayload, PullRequestPayload } from "./coding-job.js";
import type { KindHandler } from "./host.js";

export const handle: KindHandler = async (context) => {
  const { journal, runId } = context;
  const { source, target, of } = payloadOf<PullRequestPayload>(context, 1);
  const { job, result, payload } = await readJob<CodingPayload>(journal, of);
  const { details = {} } = result ?? {};
  const commit = asString(asArray(details.commits)[0]);
  // The task is being run again, and will add a step of its own.
  if (!result || !payload || !details.branch || !commit || ["queued", "running"].includes(job.state))
    return { outcome: outcomeWithoutRun(runId) };
  const masked: CodingPayload = JSON.parse(redactedJson(payload, journal.secrets));
  const { prompt, revision } = masked.task;
  try {
    context.doing("pushing");
    const repository = await Repository.open(source, journal.home);
    await repository.treeOf(commit);
    const subject = /\n\n(.*)/.exec(await repository.messageOf(commit))?.[1] ?? job.task;
    const body = pullRequestBody({
      ...result,
      doubts: result.doubts ?? [],
      details,
      prompt,
      feedback: revision?.feedback ?? [],
      verify: masked.workplace.verify,
      usage: totalUsage([result.usage, revision?.usage]),
      runId: job.run_id,
    });
    await context.confirmLease();
    const title = subject.replace(/^Unfinished: /, "");
    const url = await deliver(repository, source, target, {
      commit,
      title,
      body,
      isDraft: result.status !== "succeeded",
      secrets: journal.secrets,
      signal: context.signal,
    });
    return { outcome: outcomeWithoutRun(runId), details: { pullRequest: url } };
  } catch (error) {
    if (context.signal.aborted) throw error;
    return { outcome: outcomeWithoutRun(runId, failureOf(error, "open the pull request")) };
  }
};
