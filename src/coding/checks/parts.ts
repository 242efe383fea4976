/** A named stretch of a file. A file's parts, joined, give the file. */
export interface ConfigPart {
  name: string;
  text: string;
}

function split(text: string, nameOf: (line: string) => string | undefined): ConfigPart[] {
  const parts: ConfigPart[] = [];
  let part: ConfigPart | undefined;
  let isContinued = false;
  for (const line of text.split(/(?<=\n)/)) {
    const name = isContinued ? undefined : nameOf(line);
    if (!part || name !== undefined) {
      part = { name: name ?? "", text: "" };
      parts.push(part);
    }
    part.text += line;
    isContinued = line.endsWith("\\\n");
  }
  return parts;
}

/** The sections of an ini or TOML file. */
export const sectionsOf = (text: string) => split(text, (line) => /^\[\[?([^\][,]+)\]\]?\s*(?:#|$)/.exec(line)?.[1]);

/** The rules of a Makefile or a justfile, by their targets, and its variables, as `$NAME`. */
export const rulesOf = (text: string) =>
  split(text, (line) => {
    if (/^[\s#]/.test(line)) return undefined;
    const variable = /^(?:export |override )?([\w.-]+)\s*[:?+]{0,2}=/.exec(line)?.[1];
    return variable ? `$${variable}` : (/^@?([^:]+):/.exec(line)?.[1]?.trim() ?? "");
  });

/** The new file, with the chosen parts as they were in the old one. */
export function restoreParts(before: ConfigPart[], after: ConfigPart[], isChosen: (name: string) => boolean): string {
  const old = new Map<string, string>();
  for (const { name, text } of before)
    if (isChosen(name)) old.set(name, (old.get(name) ?? "") + (text.endsWith("\n") ? text : `${text}\n`));
  let restored = "";
  for (const { name, text } of after) {
    restored += isChosen(name) ? (old.get(name) ?? "") : text;
    old.delete(name);
  }
  return old.size === 0 ? restored : `${restored}\n${[...old.values()].join("")}`;
}

/** The chosen parts without comments and blank lines, for comparing. */
export function chosenText(parts: ConfigPart[], isChosen: (name: string) => boolean): string {
  return parts
    .flatMap(({ name, text }) => (isChosen(name) ? text.split("\n") : []))
    .filter((line) => !/^\s*(?:[#;]|$)/.test(line))
    .join("\n");
}

export type ConfigObject = Record<string, unknown>;

export const asConfigObject = (value: unknown): ConfigObject =>
  typeof value === "object" && value !== null ? (value as ConfigObject) : {};

/** A manifest that does not parse has no scripts and no settings, as its package manager would report. */
export function manifestOf(text: string | undefined): ConfigObject {
  try {
    return asConfigObject(JSON.parse(text?.replace(/^\uFEFF/, "") || "{}"));
  } catch (error) {
    if (error instanceof SyntaxError) return {};
    throw error;
  }
}
