// Node has none, since `http.ts` sends there. The `imports` of package.json give workerd the file beside this one.
export const runtimeFetch = undefined;
