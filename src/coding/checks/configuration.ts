import { JAVASCRIPT, PYTHON } from "./languages.js";
import { asConfigObject, chosenText, manifestOf, restoreParts, rulesOf, sectionsOf } from "./parts.js";
import { scan } from "./source.js";

/** A kind of file that runs or configures tests. `used` names the scripts or rules of it that verify runs. */
export interface Configuration {
  files: RegExp;
  /** The part that configures the runner. */
  settings(text: string): string;
  /** The part that verify runs. */
  scripts?(text: string, used: ReadonlySet<string>): string;
  /** Absent when the file is only compared. */
  restore?: "file" | ((before: string, after: string, used: ReadonlySet<string>) => string);
}

const RUNNER_KEYS = ["jest", "mocha", "ava", "tap", "vitest", "c8", "nyc"];
const withoutComments = (text: string) => scan(text, JAVASCRIPT).text;
const withoutHashes = (text: string) => text.replace(/^[ \t]*[#;].*/gm, "");

function sections(files: RegExp, names: RegExp): Configuration {
  const isChosen = (name: string) => names.test(name);
  return {
    files,
    settings: (text) => chosenText(sectionsOf(text), isChosen),
    restore: (before, after) => restoreParts(sectionsOf(before), sectionsOf(after), isChosen),
  };
}

/** The text of the outermost bracketed blocks that open where `start` ends, and the text around them. */
export function blocks(text: string, start: RegExp): { inside: string; outside: string } {
  const { partner } = scan(text, JAVASCRIPT);
  let [inside, outside, end] = ["", "", 0];
  for (const { 0: match, index } of text.matchAll(start)) {
    if (index < end) continue;
    outside += text.slice(end, index);
    end = Math.max(index + match.length, (partner[index + match.length - 1] ?? 0) + 1);
    inside += `${text.slice(index, end)}\n`;
  }
  return { inside, outside: outside + text.slice(end) };
}

const CONFIGURATIONS: Configuration[] = [
  {
    files: /^package\.json$/,
    settings(text) {
      const manifest = manifestOf(text);
      return JSON.stringify(Object.fromEntries(RUNNER_KEYS.map((key) => [key, manifest[key]])), null, 1);
    },
    scripts(text, used) {
      const scripts = asConfigObject(manifestOf(text).scripts);
      return JSON.stringify([...used].map((name) => scripts[name]));
    },
    restore(before, after, used) {
      const [old, manifest] = [manifestOf(before), manifestOf(after)];
      const scripts = asConfigObject(manifest.scripts);
      for (const name of used) scripts[name] = asConfigObject(old.scripts)[name];
      for (const key of RUNNER_KEYS) manifest[key] = old[key];
      return `${JSON.stringify({ ...manifest, scripts }, null, /^[ \t]+/m.exec(after)?.[0])}\n`;
    },
  },
  sections(/^(?:pyproject\.toml|setup\.cfg)$/, /^(?:tool[.:])?(?:pytest|tox|testenv|nosetests)\b/),
  {
    files: /^Cargo\.toml$/,
    settings: (text) => text.match(/^(?:(?:auto|doc)?tests?|harness|default-members) ?=.*/gm)?.join("\n") ?? "",
  },
  { files: /^pom\.xml$/, settings: mavenSettings },
  {
    files: /^build\.gradle(?:\.kts)?$/,
    settings: (text) =>
      blocks(
        withoutComments(text),
        /(?:\btest|[(<]["']?[tT]est\b[^\n{]{0,60}) ?\{|\btest\.(?:enabled|onlyIf|ignoreFailures|exclude).*|\bexcludedTaskNames.*/g,
      ).inside,
  },
  { files: /^vite\.config\.\w+$/, settings: (text) => blocks(withoutComments(text), /\btest: ?\{/g).inside },
  {
    files:
      /^(?:(?:jest|vitest|ava|playwright|karma)\.(?:[\w-]+\.)?(?:config|conf|workspace)\.\w+|\.mocharc\.(?:c?js|jsonc?)|jasmine\.json)$/,
    settings: withoutComments,
    restore: "file",
  },
  { files: /^(?:conftest|noxfile|sitecustomize)\.py$/, settings: (text) => scan(text, PYTHON).text, restore: "file" },
  {
    files:
      /^(?:\.mocharc\.ya?ml|mocha\.opts|\.taprc|\.?pytest\.(?:ini|toml)|tox\.ini|\.npmrc|bunfig\.toml|nextest\.toml|(?:maven|jvm)\.config|junit-platform\.properties|testng\.xml|\.cargo\/config(?:\.toml)?)$/,
    settings: withoutHashes,
    restore: "file",
  },
];

/** Any file that verify runs as a Makefile or a justfile, whatever its name. */
export const RECIPES: Configuration = {
  files: /^/,
  settings: () => "",
  scripts: (text, used) => chosenText(rulesOf(text), (name) => used.has(name)),
  restore: (before, after, used) => restoreParts(rulesOf(before), rulesOf(after), (name) => used.has(name)),
};

export function configurationOf(path: string): Configuration | undefined {
  const names = [1, 2].map((count) => path.split("/").slice(-count).join("/"));
  return CONFIGURATIONS.find(({ files }) => names.some((name) => files.test(name)));
}

/** The test plugins' configuration and the properties that they read, as `name = value` lines. */
function mavenSettings(file: string): string {
  const text = file.replace(/<!--[\s\S]*?(?:-->|$)/g, "");
  const plugins = text
    .split("<plugin>")
    .map((rest) => rest.split("</plugin>", 1)[0] ?? "")
    .filter((plugin, index) => index > 0 && /<artifactId>maven-(?:surefire|failsafe)/.test(plugin));
  const properties =
    text.match(/<(?:skipTests|skipITs|maven\.test\.[\w.]+|testSourceDirectory|excludedGroups)>[^<]*/g) ?? [];
  return Array.from([...plugins, ...properties].join("\n").matchAll(/<([\w.]+)>([^<]*)/g))
    .filter(([, name = "", value = ""]) => value.trim() && !/^(?:version|groupId|artifactId)$/.test(name))
    .map(([, name, value]) => `${name} = ${value}`)
    .join("\n");
}
