/** The files in the user's home that commands in the sandbox may not read, or not all of. */
import { readFileSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { isInside } from "./tools/paths.js";

const FILES = `.ssh .gnupg .aws .azure .kube .docker .netrc .npmrc .pypirc .pgpass .pg_service.conf .my.cnf
  .git-credentials .vault-token .password-store .terraform.d .gem/credentials .cargo/credentials .cargo/credentials.toml
  .m2/settings.xml .m2/settings-security.xml .yarnrc.yml .claude .claude.json .codex .config/gh .config/gcloud
  .config/git/credentials .config/anthropic .config/op .config/pnpm/auth.ini .local/share/keyrings
  .local/share/uv/credentials .cache/huggingface/token Library/Keychains`.split(/\s+/);

export function credentialPaths(): string[] {
  const { CARGO_HOME } = process.env;
  const moved = CARGO_HOME ? ["credentials", "credentials.toml"].map((name) => join(CARGO_HOME, name)) : [];
  return [...FILES.map((path) => join(homedir(), path)), ...moved];
}

/** A URL with no login, query or variable in it. */
const PLAIN_URL = String.raw`https?://[\w.:-]+(?:/[\w./~-]*)?`;
const NPM_SETTING = new RegExp(
  String.raw`^(?:(?:@[\w.-]+:)?registry *= *"?${PLAIN_URL}"?|(?:cafile|nodedir) *=.*|[a-z-]+ *= *(?:true|false))\s*$`,
);
const YARN_SETTING = new RegExp(
  String.raw`^(?:npmRegistryServer: *["']?${PLAIN_URL}["']?|nodeLinker: .*|\w+: *(?:true|false))\s*$`,
);
const MAVEN_URL = new RegExp(String.raw`<url>\s*${PLAIN_URL}\s*</url>`);

const linesLike = (setting: RegExp) => (text: string) =>
  text
    .split(/\r?\n/)
    .flatMap((line) => (setting.test(line) ? `${line}\n` : []))
    .join("");

function mavenMirrors(text: string): string {
  const mirrors = text.replace(/<!--[\s\S]*?-->/g, "").match(/<mirror>[\s\S]*?<\/mirror>/g) ?? [];
  return `<settings><mirrors>${mirrors.filter((mirror) => MAVEN_URL.test(mirror)).join("")}</mirrors></settings>\n`;
}

const MIXED = {
  ".npmrc": linesLike(NPM_SETTING),
  ".yarnrc.yml": linesLike(YARN_SETTING),
  ".m2/settings.xml": mavenMirrors,
};

/** Absolute paths. */
export interface ReadRules {
  allowRead: string[];
  denyRead: string[];
}

/** What commands may see of a file that names a registry as well as its login: the settings known to be no secret. */
export function visibleText(path: string, { allowRead, denyRead }: ReadRules): string | undefined {
  const filter = Object.entries(MIXED).find(([name]) => join(homedir(), name) === path)?.[1];
  if (!filter || !statSync(path, { throwIfNoEntry: false })?.isFile()) return undefined;
  if (allowRead.includes(path)) return readFileSync(path, "utf8");
  return denyRead.some((denied) => isInside(denied, path)) ? undefined : filter(readFileSync(path, "utf8"));
}
