import { asArray, asObject, asString, type JsonObject, own } from "../base/json.js";
import { branchTo } from "./agent-parts.js";
import type { TranscriptEntry, Utterance } from "./entries.js";
import { dated, field, said, tag, timeOf } from "./messages.js";

const HIDDEN_CONTENT = ["thoughts", "reasoning_recap", "user_editable_context", "model_editable_context"];

/** One conversation of a ChatGPT export. It is a tree of edits and retries, of which the current branch counts. */
export function* readChatGpt(
  conversation: JsonObject,
  mapping: JsonObject,
  position: string,
): Generator<TranscriptEntry> {
  const id = asString(field(conversation, "conversation_id") ?? field(conversation, "id"));
  const title = asString(field(conversation, "title"));
  const nodeAt = (key: string | undefined) => asObject(own(mapping, key ?? ""));
  const leaf = nodeAt(asString(field(conversation, "current_node"))) ?? onlyLeaf(mapping);
  if (!leaf && Object.keys(mapping).length) {
    yield { type: "problem", message: `${position}: its current_node is missing, so its branch is unknown` };
    return;
  }
  yield {
    type: "conversation",
    id: id && `chatgpt:${id}`,
    name: title || id || position,
    about: title,
    time: timeOf(conversation),
    hidesCalls: true,
    isPrivate: field(conversation, "is_do_not_remember") === true,
  };
  for (const node of branchTo(leaf, (child) => nodeAt(asString(field(child, "parent"))))) {
    const written = asObject(field(node, "message"));
    const [parts, metadata] = [readNode(written), asObject(field(written, "metadata"))];
    const finish = tag(asObject(field(metadata, "finish_details")), "type") === "max_tokens" ? "length" : undefined;
    if (parts.length) yield { type: "message", parts, model: asString(field(metadata, "model_slug")), finish };
    else if (written && isUnread(written))
      yield { type: "problem", message: `${position}: a user's message is in an unknown form` };
  }
}

function isUnread(node: JsonObject): boolean {
  const content = asObject(field(node, "content"));
  const isKnown = [...HIDDEN_CONTENT, "text", "multimodal_text", undefined].includes(tag(content, "content_type"));
  const isHidden = field(asObject(field(node, "metadata")), "is_visually_hidden_from_conversation") === true;
  return !isKnown && !isHidden && tag(asObject(field(node, "author")), "role") === "user";
}

function onlyLeaf(mapping: JsonObject): JsonObject | undefined {
  const parents = new Set(Object.values(mapping).map((node) => field(asObject(node), "parent")));
  const leaves = Object.keys(mapping).filter((key) => !parents.has(key));
  return leaves.length === 1 ? asObject(own(mapping, leaves[0] ?? "")) : undefined;
}

function readNode(node: JsonObject | undefined): Utterance[] {
  const role = tag(asObject(field(node, "author")), "role");
  const content = asObject(field(node, "content"));
  const isHidden = field(asObject(field(node, "metadata")), "is_visually_hidden_from_conversation") === true;
  const isToTool = (tag(node, "recipient") ?? "all") !== "all";
  if (!role || isHidden || isToTool || HIDDEN_CONTENT.includes(tag(content, "content_type") ?? "")) return [];
  const texts = [...asArray(field(content, "parts")), field(content, "text")].flatMap(
    (part) => asString(part) ?? asString(field(asObject(part), "text")) ?? [],
  );
  return dated(said(role, texts.join("\n")), field(node, "create_time"));
}
