export { findTranscripts } from "../transcripts/find-transcripts.js";
export { type Estimate, type EstimateOptions, estimateExtraction } from "./extraction/estimate.js";
export { type ExtractOptions, extractMemories } from "./extraction/extract-memories.js";
export type { Extraction, ExtractionOutcome } from "./extraction/tally.js";
export type { LedgerEntry } from "./folder/ledger.js";
export type { Citation, Kind, Memory } from "./folder/memory-file.js";
export { type Change, type ChangeSet, type MemoryFolder, openMemory } from "./folder/memory-folder.js";
export { type Recalled, type RecallOptions, recall } from "./recall.js";
export { type MemoryToolOptions, memoryTools } from "./tools.js";
