export { type AiSdkOptions, fromAiSdk } from "./from-ai-sdk.js";
export { unloopMiddleware } from "./middleware.js";
export type { MiddlewareOptions } from "./options.js";
export { RecoveryError } from "./recovery-error.js";
export { toAiSdkTools } from "./to-ai-sdk-tools.js";
export type { AiSdkTraits } from "./traits.js";
