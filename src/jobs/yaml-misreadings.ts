/** Valid YAML that does not say what its writer meant: commands and prose hold characters that YAML takes for its own. */
import { type Document, isScalar, type Scalar, visit } from "yaml";
import { clip } from "../base/clip.js";
import { foldName } from "../reading/names.js";

export interface Misreading {
  offset: number;
  problem: string;
  /** It is worth a warning, and no refusal. */
  mayBeMeant?: boolean;
}

/** A check or a limit that lost its value must not read as one that was never wanted. */
const MUST_HAVE_VALUE = /^(?:prompt|verify|mode|turns|tokens|cost|time)$/;
const COMMAND = /^(?:verify|setup)$/;
/** Their keys are other programs', and mean nothing here. */
const FOREIGN = /^(?:extrabody|env|headers)$/;
const COMMENT = /[ \t]+(#.*)|[ \t]*\n([ \t]+)(#.*)/y;
const QUOTE_IT = "put the whole value in quotes";

export function misreadingsIn(document: Document, text: string): Misreading[] {
  const found: Misreading[] = [];
  const aliased = new Set<string>();
  visit(document, { Alias: (_, { source }) => void aliased.add(source) });
  visit(document, {
    Value(_, { tag, range }) {
      if (!tag || tag.startsWith("tag:yaml.org,2002:")) return;
      found.push({
        offset: range?.[0] ?? 0,
        problem: `YAML takes "${clip(tag, 40)}" for a tag, and drops it: ${QUOTE_IT}`,
      });
    },
  });
  visit(document, {
    Pair(_, { key, value }) {
      if (!isScalar(key)) return undefined;
      const name = foldName(String(key.value));
      if (FOREIGN.test(name)) return visit.SKIP;
      if (!isScalar(value)) return undefined;
      const offset = key.range?.[0] ?? 0;
      const isFreeText = name === "prompt" || COMMAND.test(name);
      if (MUST_HAVE_VALUE.test(name) && isBlank(value))
        found.push({ offset, problem: `${key.value} has no value: give it one, or remove the line` });
      else if (isFreeText && value.type === "PLAIN") {
        if (value.anchor && !aliased.has(value.anchor))
          found.push({
            offset,
            problem: `YAML takes "&${clip(value.anchor, 40)}" for an anchor, and drops it: ${QUOTE_IT}`,
          });
        found.push(...cutAtComment(name, value, text, offset - text.lastIndexOf("\n", offset) - 1));
      }
      return undefined;
    },
  });
  return found;
}

const isBlank = ({ source = "" }: Scalar): boolean => !source.trim();

/** A shell also ends a command at `#`, unless that stands in quotes. In prose, only `# ` may be a comment. */
function cutAtComment(name: string, { range, source = "" }: Scalar, text: string, keyColumn: number): Misreading[] {
  COMMENT.lastIndex = range?.[1] ?? text.length;
  const [, beside, indent = "", below] = COMMENT.exec(text) ?? [];
  const comment = beside ?? (indent.length > keyColumn ? below : undefined);
  if (!comment) return [];
  const isInQuotes = /["']/.test(source.replace(/\\.|'[^']*'|"(?:\\.|[^"\\])*"/g, ""));
  if (COMMAND.test(name) && !isInQuotes) return [];
  const problem = `YAML takes "${clip(comment, 40)}" for a comment. If it is part of the ${name}, ${QUOTE_IT}`;
  return [{ offset: COMMENT.lastIndex - 1, problem, mayBeMeant: !COMMAND.test(name) && /^#+(?:\s|$)/.test(comment) }];
}
