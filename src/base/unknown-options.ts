/** Every key of an options type. The compiler refuses a list that lacks one, or has one too many. */
export type OptionNames<Options> = Record<keyof Options, true>;

const warned = new Set<string>();

/** A mistyped option does nothing, so the process is warned, once. Released programs may pass extras, so none is refused. */
export function warnOfUnknownOptions(subject: string, given: object, known: Record<string, true>): void {
  for (const [name, value] of Object.entries(given)) {
    if (value === undefined || Object.hasOwn(known, name)) continue;
    const message = `${subject} has no option ${JSON.stringify(name)}, and ignores it. Its options: ${Object.keys(known).join(", ")}`;
    if (!warned.has(message)) process.emitWarning(message, { code: "UNLOOP_UNKNOWN_OPTION" });
    warned.add(message);
  }
}
