export { type Recording, readRecording, recordModel, replayModel } from "../providers/recording.js";
export {
  type Script,
  type ScriptedModel,
  type ScriptedReply,
  type ScriptStep,
  scriptedModel,
} from "../providers/scripted.js";
