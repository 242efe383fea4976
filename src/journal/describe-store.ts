import { UsageError } from "../base/errors.js";
/** A store's URL for a message: without its password, which can also stand in the query. */
export function describeStore(store: string): string {
  if (!/^postgres(?:ql)?:\/\//i.test(store))
    throw new UsageError("invalid_store", "the store must be a URL such as postgres://user@host/database");
  return store.replace(/\/\/.*@/s, "//").replace(/\?.*/s, "");
}
