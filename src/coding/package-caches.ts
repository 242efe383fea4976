/**
 * Package managers write to caches in the user's home, and later run what they find there. In the sandbox they get a
 * folder of the job's own instead, which nothing outside the sandbox ever runs from.
 */
import { copyFileSync, existsSync, lstatSync, mkdirSync, readdirSync, symlinkSync, writeFileSync } from "node:fs";
import { cp } from "node:fs/promises";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { shellWord } from "../base/shell-word.js";
import { type ReadRules, visibleText } from "./credentials.js";
import { PROXY_PORT } from "./local-ports.js";
import { isInside } from "./tools/paths.js";

const FOLDERS = {
  XDG_CACHE_HOME: "xdg",
  npm_config_cache: "npm",
  COREPACK_HOME: "corepack",
  PNPM_HOME: "pnpm",
  YARN_GLOBAL_FOLDER: "yarn",
  PIP_CACHE_DIR: "pip",
  UV_CACHE_DIR: "uv",
  UV_TOOL_DIR: "uv-tools",
  GOPATH: "go",
  GOBIN: "go/bin",
  GOMODCACHE: "go/pkg/mod",
  GOCACHE: "go-build",
  CARGO_HOME: "cargo",
  MAVEN_USER_HOME: "java/.m2",
};

/** The parts of a cache that hold downloads as they came, with no link and no path of their own in them. */
const DOWNLOADS = [
  "npm/_cacache",
  "pip",
  "go/pkg/mod/cache",
  "cargo/registry/cache",
  "yarn/cache",
  "java/.m2/repository",
];

/** Maven takes a proxy's login from its settings alone, so Java gets a home with settings that name the sandbox's. */
const MAVEN_PROXY = `<proxies><proxy><host>127.0.0.1</host><port>${PROXY_PORT}</port>
<username>\${env.SANDBOX_PROXY_USER}</username><password>\${env.SANDBOX_PROXY_PASSWORD}</password>
<nonProxyHosts>localhost|127.0.0.1</nonProxyHosts></proxy></proxies>`;

function mavenSettings(users = ""): string {
  const rest = users.replace(/<!--[\s\S]*?-->|<(proxies|localRepository)>[\s\S]*?<\/\1>|<proxies *\/>/g, "");
  const whole = rest.includes("</settings>") ? rest : "<settings></settings>";
  return whole.replace("</settings>", () => `${MAVEN_PROXY}</settings>`);
}

/** A line of shell, to run inside the sandbox: its `PATH` has folders that commands can write to. */
export function cacheSettings(cache: string, temp: string): string {
  const at = (path: string) => shellWord(join(cache, path));
  // Of the places for Java's options, this one can hold a path with a space.
  const java = `-Djava.io.tmpdir="${temp}" -Duser.home="${join(cache, "java")}"`;
  const settings = [
    ...Object.entries(FOLDERS).map(([name, path]) => `${name}=${at(path)}`),
    `TMPDIR=${shellWord(temp)}`,
    `PATH="$PATH":${at("go/bin")}:${at("cargo/bin")}`,
    `JAVA_TOOL_OPTIONS="$JAVA_TOOL_OPTIONS "${shellWord(java)}`,
    `SANDBOX_PROXY_USER="\${1%%:*}" SANDBOX_PROXY_PASSWORD="\${1#*:}"`,
    // The cache is on another mount than the workspace, so files cannot be linked.
    "UV_LINK_MODE=copy",
    // Yarn 2 and later read no other proxy variables.
    `YARN_HTTP_PROXY="$HTTP_PROXY" YARN_HTTPS_PROXY="$HTTPS_PROXY"`,
  ];
  const login = `set -- "\${HTTP_PROXY#*//}"; set -- "\${1%@*}"`;
  return `${login}; export ${settings.join(" ")}; set --`;
}

/** Makes the folder, with links to what the user's has besides downloads. One that commands have had is left alone. */
export function createCache(cache: string, rules: ReadRules): void {
  if (!mkdirSync(cache, { recursive: true })) return;
  const { CARGO_HOME, COREPACK_HOME, XDG_CACHE_HOME = join(homedir(), ".cache") } = process.env;
  const cargo = CARGO_HOME ?? join(homedir(), ".cargo");
  const corepack = COREPACK_HOME ?? join(XDG_CACHE_HOME, "node/corepack");
  const bring = (how: (from: string, to: string) => void, from: string, to: string) => {
    if (!existsSync(from)) return;
    mkdirSync(dirname(join(cache, to)), { recursive: true });
    how(from, join(cache, to));
  };
  for (const name of ["config", "config.toml", "credentials", "credentials.toml"])
    bring(symlinkSync, join(cargo, name), `cargo/${name}`);
  for (const name of ["toolchains.xml", "settings-security.xml"])
    bring(symlinkSync, join(homedir(), ".m2", name), `java/.m2/${name}`);
  mkdirSync(join(cache, "java/.m2"), { recursive: true });
  const maven = visibleText(join(homedir(), ".m2/settings.xml"), rules);
  writeFileSync(join(cache, "java/.m2/settings.xml"), mavenSettings(maven));
  bring(copyFileSync, join(corepack, "lastKnownGood.json"), "corepack/lastKnownGood.json");
  for (const manager of ["v1/npm", "v1/pnpm", "v1/yarn"].filter((path) => existsSync(join(corepack, path))))
    for (const version of readdirSync(join(corepack, manager)))
      bring(symlinkSync, join(corepack, manager, version), join("corepack", manager, version));
}

/** Starts a new cache with another's downloads. No command may be running, and no link that one left is followed. */
export async function copyDownloads(from: string, to: string, rules: ReadRules): Promise<void> {
  const folders = DOWNLOADS.map((path) => join(from, path));
  if (!folders.some((folder) => existsSync(folder))) return;
  createCache(to, rules);
  const filter = (path: string) => {
    if (!folders.some((folder) => isInside(folder, path) || isInside(path, folder))) return false;
    const stats = lstatSync(path);
    return stats.isFile() || stats.isDirectory();
  };
  await cp(from, to, { recursive: true, filter });
}
