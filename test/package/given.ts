// The names that an example in the docs may use without defining them. One that is run must define all of its own.
import type * as Ai from "ai";
import type * as Unloop from "unloop";
import type { z } from "zod";

declare global {
  const runAgent: typeof Unloop.runAgent;
  const defineTool: typeof Unloop.defineTool;
  const model: Unloop.Model;
  const tools: Unloop.Tool[];
  const ownTools: Unloop.Tool[];
  const prompt: string;
  const text: string;
  const content: string;
  const reasoning: string;
  const token: string;

  const input: z.ZodObject<{ path: z.ZodString }>;
  function execute(): string;
  function resolve(path: string): string;
  function tideTable(port: string, signal: AbortSignal): Promise<string>;

  const generateText: typeof Ai.generateText;
  const wrappedModel: Ai.LanguageModel;
  const sdkTools: Ai.ToolSet;

  // The types of `ai` name these. The whole DOM library would also let an example use `name` or `event` by mistake.
  type HeadersInit = RequestInit["headers"];
  type RequestCredentials = RequestInit["credentials"];
  interface FileList {}
}
