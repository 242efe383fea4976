export const runtimeFetch: typeof fetch | undefined;
