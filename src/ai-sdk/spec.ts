/**
 * The AI SDK's model interface. Its versions 3 (AI SDK 6) and 4 (AI SDK 7) agree on everything that is read here, and
 * any other part is carried as it came. Only types are imported, so this folder runs with whichever SDK is installed.
 */
export type {
  LanguageModelV3 as SdkModel,
  LanguageModelV3CallOptions as CallOptions,
  LanguageModelV3Content as Content,
  LanguageModelV3FinishReason as FinishReason,
  LanguageModelV3GenerateResult as GenerateResult,
  LanguageModelV3Message as SdkMessage,
  LanguageModelV3StreamPart as Part,
  LanguageModelV3StreamResult as StreamResult,
  LanguageModelV3ToolCall as SdkCall,
  LanguageModelV3ToolResultOutput as ToolOutput,
  LanguageModelV3Usage as SdkUsage,
  SharedV3ProviderMetadata as Metadata,
  SharedV3Warning as Warning,
} from "@ai-sdk/provider";
