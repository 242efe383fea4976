// What unloop uses of node-llama-cpp, so that a checkout builds without it. Where it is installed, as in CI,
// tsconfig.json has the compiler check against its own types instead.

export type Token = number;
type Tokenizer = object;

export enum LlamaLogLevel {
  error = "error",
}

export function getLlama(options: {
  build: "never";
  maxThreads?: number;
  logLevel: LlamaLogLevel;
  logger(level: LlamaLogLevel, message: string): void;
}): Promise<Llama>;

interface Llama {
  cpuMathCores: number;
  loadModel(options: { modelPath: string }): Promise<LlamaModel>;
  createGrammar(options: { grammar: string }): Promise<object>;
  dispose(): Promise<void>;
}

export interface LlamaModel {
  llama: Llama;
  tokenizer: Tokenizer;
  tokens: { bos: Token | null; shouldPrependBosToken: boolean };
  trainContextSize: number;
  fileInfo: { metadata: { tokenizer: { chat_template?: string; ggml: { model: string; tokens: readonly string[] } } } };
  createContext(options: { contextSize: number; threads?: number }): Promise<{ getSequence(): LlamaContextSequence }>;
  tokenize(text: string, specialTokens: boolean, options: "trimLeadingSpace"): Token[];
  detokenize(tokens: Token[], specialTokens: boolean, lastTokens?: Token[]): string;
  getTokenAttributes(token: Token): { control: boolean; userDefined: boolean };
  isEogToken(token: Token): boolean;
}

interface Sampling {
  temperature: number;
  seed: number;
  tokenBias?: TokenBias;
  grammarEvaluationState(): LlamaGrammarEvaluationState | undefined;
}

export interface LlamaContextSequence {
  model: LlamaModel;
  contextSize: number;
  nextTokenIndex: number;
  adaptStateToTokens(tokens: Token[], allowShift: boolean): Promise<void>;
  evaluateWithoutGeneratingNewTokens(tokens: Token[]): Promise<void>;
  evaluate(tokens: Token[], options: Sampling): AsyncIterable<Token>;
}

export class LlamaGrammarEvaluationState {
  constructor(options: { model: LlamaModel; grammar: object });
}

export class TokenBias {
  constructor(tokenizer: Tokenizer);
  set(tokens: Token[], bias: "never"): this;
}

export type ChatHistoryItem = { type: "system" | "user"; text: string } | { type: "model"; response: string[] };

interface SpecialText {
  toJSON(): string | { type: "specialTokensText" | "specialToken"; value: string };
  tokenize(tokenizer: Tokenizer): Token[];
}

export class ChatWrapper {
  generateContextState(options: { chatHistory: ChatHistoryItem[] }): {
    contextText: { values: (string | SpecialText)[] };
  };
}

export class ChatMLChatWrapper extends ChatWrapper {}

export class JinjaTemplateChatWrapper extends ChatWrapper {
  constructor(options: { template: string; reasoning: boolean; tokenizer: Tokenizer });
}
