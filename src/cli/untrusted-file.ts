import { relative } from "node:path";
import { clip } from "../base/clip.js";
import { UsageError } from "../base/errors.js";
import { own } from "../base/json.js";
import { plainLine } from "../base/plain-text.js";
import { shellWord } from "../base/shell-word.js";
import { redact } from "../journal/redact.js";
import { passwordIn } from "../journal/secret-names.js";
import { say } from "./output.js";

const PROVIDERS =
  "ANTHROPIC|CLAUDE|OPENAI|UNLOOP|GEMINI|GOOGLE_(?:API|GENERATIVE)|GROQ|MISTRAL|DEEPSEEK|OPENROUTER|XAI|MOONSHOT|KIMI|" +
  "BEDROCK|TOGETHER|FIREWORKS|CEREBRAS|COHERE|PERPLEXITY|DASHSCOPE|HF|HUGGING_?FACE|OLLAMA|VLLM|LITELLM|LLM";
const DATABASES = "PG|POSTGRES(?:QL)?|MYSQL|MARIADB|MONGO(?:DB)?|REDIS(?:CLI)?|MSSQL|SQL|ORACLE|DATABASE|DB";
const GUARDED_NAME = new RegExp(
  String.raw`(?:^|_)(?:(?:${PROVIDERS})_\w*?(?:KEY|TOKEN|HEADERS|STORE)(?![A-Z])|(?:${DATABASES})(?:\w*_)?(?:PASS|PWD?|AUTH))`,
  "i",
);
const DATABASE_URL = /^(?:jdbc:)?(?:postgres|mysql|mariadb|mongodb|redis|mssql|sqlserver)/i;

/** Whether a variable is named as a provider's key or a database's password, or holds one. */
export function isGuardedVariable(name: string): boolean {
  const value = own(process.env, name) ?? "";
  const isCopy = Object.entries(process.env).some(
    ([other, secret = ""]) =>
      GUARDED_NAME.test(other) &&
      (secret.length >= 16 ? value.includes(secret) : secret.length >= 8 && value === secret),
  );
  const holdsPassword = DATABASE_URL.test(value) && (passwordIn(value) !== undefined || /password=/i.test(value));
  return GUARDED_NAME.test(name) || holdsPassword || isCopy;
}

const shown = (text: string): string => clip(plainLine(redact(text)), 200);

/**
 * A config file that was found, and not named with `--config`. It may be a stranger's, so whatever takes a setting from
 * it either refuses that setting or notes what it does.
 */
export class UntrustedFile {
  private readonly notes = new Set<string>();
  private readonly name: string;

  constructor(path: string) {
    const near = relative(".", path);
    this.name = near.startsWith("..") ? path : near;
  }

  /** How to let it. */
  get consent(): string {
    return `--config ${shellWord(this.name)}`;
  }

  /** `action` follows "would", as in "start a server". */
  refusal(action: string): UsageError {
    return new UsageError(
      "untrusted_config",
      `${this.name} would ${shown(action)}. If you trust it, add ${this.consent}`,
    );
  }

  /** `action` follows the file's name, as in "starts a server". */
  note(action: string): void {
    this.notes.add(shown(action));
  }

  /** Says, in one line, what has been noted. Call it before any of that happens. */
  announce(): void {
    if (this.notes.size) say(`${this.name} ${[...this.notes].join("; ")}`);
    this.notes.clear();
  }
}
