/** Loads a module on first use, and only once: even a cached `import()` goes through the resolver and its hooks. */
export function lazily<Module>(load: () => Promise<Module>): () => Promise<Module> {
  let loading: Promise<Module> | undefined;
  return () => {
    loading ??= load();
    return loading;
  };
}
