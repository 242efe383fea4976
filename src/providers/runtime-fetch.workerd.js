// workerd's `node:http` is made of `fetch`, and loses the error of a failed connection and the abort of a reply.
// A redirect is not followed, since the key would go with it.
export const runtimeFetch = (url, request) => fetch(url, { ...request, redirect: "manual" });
