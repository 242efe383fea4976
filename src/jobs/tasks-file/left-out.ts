/** Which lines of a checklist that no task gets are worth a warning. */

/** A task's first line, or a line that is under no task. It is neither blank nor inside a code block or a comment. */
export interface LooseLine {
  number: number;
  text: string;
  kind: "task" | "unboxed" | "text";
}

export interface LeftOut {
  /** The lines of list items that have no box. */
  unboxed: number[];
  /** The first lines of the paragraphs and code blocks that introduce no task. */
  paragraphs: number[];
}

const HEADING = /^\s*(?:#{1,6}(?:\s|$)|<summary>)/;
const UNDERLINE = /^\s*(?:=+|-+)$/;
/** Serves as a heading when tasks follow it, and is otherwise a remark like any other. */
const BOLD = /^\s*(\*\*|__)[^*_]+\1:?$/;
/** A rule, a comment, a lone tag or a link's address. */
const NO_PROSE = /^\s*(?:[-*_= ]+$|<!--|<\/?\w+(?: [^<>]*)?>$|\[[^\]^]+\]: )/;

export function leftOutOf(lines: LooseLine[]): LeftOut {
  const paragraphs: number[] = [];
  /** How many paragraphs came before the last heading, as long as no task has followed it. */
  let beforeHeading: number | undefined;
  let hasTask = false;
  let open: { kind: LooseLine["kind"]; end: number } | undefined;
  for (const [at, { number, text, kind }] of lines.entries()) {
    const next = lines[at + 1];
    const isUnderlined = kind === "text" && next?.number === number + 1 && UNDERLINE.test(next.text);
    if (kind === "task") {
      paragraphs.length = hasTask ? (beforeHeading ?? paragraphs.length) : 0;
      [hasTask, beforeHeading, open] = [true, undefined, undefined];
    } else if (kind === "unboxed") open = { kind, end: number };
    else if (NO_PROSE.test(text)) open = undefined;
    else if (HEADING.test(text) || isUnderlined) [beforeHeading, open] = [paragraphs.length, undefined];
    else if (open && (open.end === number - 1 || (open.kind === "unboxed" && text.startsWith("  ")))) open.end = number;
    else {
      if (BOLD.test(text) && next?.kind === "task") continue;
      paragraphs.push(number);
      open = { kind, end: number };
    }
  }
  const unboxed = lines.flatMap(({ kind, number }) => (kind === "unboxed" ? number : []));
  return { unboxed, paragraphs: hasTask ? paragraphs : [] };
}
