import { type Merge, runMerge } from "../coding/merge.js";
import { payloadOf } from "../queue/job.js";
import { assignmentFor, type RepositoryPayload } from "./coding-job.js";
import type { KindHandler } from "./host.js";

export interface MergePayload extends RepositoryPayload {
  merge: Merge;
}

export const handle: KindHandler = async (context, host) => {
  const payload = payloadOf<MergePayload>(context, 2);
  return runMerge(await assignmentFor(context, host, payload), payload.merge);
};
