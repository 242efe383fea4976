import ignore from "ignore";

/** Whether a path from the repository's root is one that a task may not change. The globs read as in `.gitignore`. */
export function protectedBy(globs: readonly string[] = []): (path: string) => boolean {
  if (!globs.length) return () => false;
  const written = globs.map((glob) => glob.replace(/^\.\//, "/"));
  // In `app/[id]/*.tsx` the brackets are as likely a folder's name, so both readings are protected.
  const readings = written.flatMap((glob) => [glob, glob.replace(/(?<!\\)[[\]]|^#/g, "\\$&")]);
  const matcher = ignore({ allowRelativePaths: true }).add(readings);
  return (path) => path !== "" && matcher.ignores(path);
}
