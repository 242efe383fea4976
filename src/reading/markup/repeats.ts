import type { Mark } from "./mark.js";
import type { LeakedCall } from "./reading.js";

type WholeCall = Extract<Mark, { role: "call" }>;

/** Where a call that breaks off at some point starts again, and repeats every character up to that point. */
export function restartOf(text: string, start: number, head: string): number | undefined {
  const next = text.indexOf(head, start + head.length);
  return next >= 0 && text.startsWith(text.slice(start, next).trimEnd(), next) ? next : undefined;
}

/** The calls of neighbouring marks, without those that the model wrote twice and meant once. */
export function withoutRepeats(marks: WholeCall[]): LeakedCall[] {
  return marks.flatMap((mark, at) => (isEcho(mark, marks[at - 1]) || isDraft(mark, marks[at + 1]) ? [] : mark.calls));
}

const spelling = (calls: LeakedCall[]) => JSON.stringify(calls.map((call) => [call.name, call.arguments]));

/** LFM2 can repeat a call, without the opener, after its closer. */
function isEcho({ dialect, calls }: WholeCall, before: WholeCall | undefined): boolean {
  if (!dialect.unmarked || !before || before.dialect.unmarked) return false;
  return spelling(before.calls) === spelling(calls);
}

/** A call that was left open is a draft of the next one, if that gives the same tool all of its values again. */
function isDraft({ isOpen, calls }: WholeCall, next: WholeCall | undefined): boolean {
  if (!isOpen || !next || next.dialect.unmarked) return false;
  return calls.every(({ name, arguments: values }, at) => {
    const again = next.calls[at];
    const isRepeated = (key: string) => JSON.stringify(values[key]) === JSON.stringify(again?.arguments[key]);
    return again?.name === name && Object.keys(values).every(isRepeated);
  });
}
