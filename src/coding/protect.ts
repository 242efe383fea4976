import ignore from "ignore";

/** Whether a path from the repository's root is one that a task may not change. The globs read as in `.gitignore`. */
export function protectedBy(globs: readonly string[] = []): (path: string) => boolean {
  if (!globs.length) return () => false;
  const matcher = ignore({ allowRelativePaths: true }).add(globs.map((glob) => glob.replace(/^\.\//, "/")));
  return (path) => path !== "" && matcher.ignores(path);
}
