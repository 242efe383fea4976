/** The ways in which Chat Completions servers differ. Most are also learned from a refusal, for one request. */
export interface Quirks {
  /** The name of the output cap. */
  capField: "max_tokens" | "max_completion_tokens";
  /** Whether to ask for usage with `stream_options`. */
  streamUsage: boolean;
  /** `tool_choice` has no effect, so tools go off by being left out. */
  ignoresToolChoice: boolean;
  forcedCalls: boolean;
  strictTools: boolean;
  /** `echo` sends reasoning back as it came; `always` also gives every turn with calls a `reasoning_content`. */
  reasoning: "echo" | "always" | "never";
  /** A user message may only follow an assistant's, so a short one is put in between. */
  alternateRoles: boolean;
  /** `kimi` writes ids as `functions.NAME:N`, and `mistral` as nine letters and digits. */
  callIds: "any" | "kimi" | "mistral";
  /** Every turn with calls needs a thought signature, so one that the model did not make gets Gemini's stand-in. */
  thoughtSignatures: boolean;
  /** Claude's prompt is cached only when the request is marked with `cache_control`. */
  cachesClaude?: boolean;
}

export const STANDARD: Quirks = {
  capField: "max_tokens",
  streamUsage: true,
  ignoresToolChoice: false,
  forcedCalls: true,
  strictTools: false,
  reasoning: "echo",
  alternateRoles: false,
  callIds: "any",
  thoughtSignatures: false,
};

export const SERVERS = {
  deepseek: { reasoning: "always", forcedCalls: false },
  kimi: { reasoning: "always", forcedCalls: false, capField: "max_completion_tokens", callIds: "kimi" },
  groq: { reasoning: "never", capField: "max_completion_tokens" },
  mistral: { reasoning: "never", streamUsage: false, alternateRoles: true, callIds: "mistral" },
  gemini: { thoughtSignatures: true },
  openrouter: { cachesClaude: true },
  vllm: { strictTools: true, capField: "max_completion_tokens" },
  sglang: {},
  ollama: { ignoresToolChoice: true, forcedCalls: false },
  "llama.cpp": { forcedCalls: false },
} satisfies Record<string, Partial<Quirks>>;

export type ServerName = keyof typeof SERVERS;

const HOSTS: [RegExp, ServerName][] = [
  [/(?:^|\.)deepseek\.com$/, "deepseek"],
  [/(?:^|\.)(?:moonshot\.(?:ai|cn)|kimi\.com)$/, "kimi"],
  [/(?:^|\.)groq\.com$/, "groq"],
  [/(?:^|\.)mistral\.ai$/, "mistral"],
  [/^generativelanguage\.googleapis\.com$/, "gemini"],
  [/(?:^|\.)openrouter\.ai$/, "openrouter"],
  [/:11434$/, "ollama"],
];

/** Known from the URL alone: no server is probed. */
export const serverAt = (baseURL: string): ServerName | undefined =>
  HOSTS.find(([host]) => host.test(new URL(baseURL).host))?.[1];
