import { UsageError } from "../base/errors.js";
import { own } from "../base/json.js";
import type { JobHandler } from "../queue/job.js";
import type { JobHost, KindHandler } from "./host.js";

/** Every kind of job, and the module that does it. `resume`, `retry` and `worker` serve whatever is listed here. */
const JOB_KINDS: Record<string, () => Promise<{ handle: KindHandler }>> = {
  coding: () => import("./coding-job.js"),
  merge: () => import("./merge-job.js"),
  pull_request: () => import("./pull-request-job.js"),
  extract: () => import("./extract-job.js"),
};

export const jobHandler =
  (host: JobHost): JobHandler =>
  async (context) => {
    const { id, kind } = context.job;
    const load = own(JOB_KINDS, kind);
    if (!load) throw new UsageError("unknown_kind", `job ${id} is of the kind "${kind}", which needs a newer unloop`);
    return (await load()).handle(context, host);
  };
