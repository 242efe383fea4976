import { type Merge, runMerge } from "../coding/merge.js";
import { type JobHandler, payloadOf } from "../queue/job.js";
import { assignmentFor, type RepositoryPayload } from "./coding-job.js";

export interface MergePayload extends RepositoryPayload {
  merge: Merge;
}

export const handle: JobHandler = async (context) => {
  const payload = payloadOf<MergePayload>(context, 2);
  return runMerge(await assignmentFor(context, payload), payload.merge);
};
