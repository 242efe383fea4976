import { asArray, asObject, asString, type JsonObject, own } from "../base/json.js";
import { message, type TranscriptEntry, type Utterance } from "./entries.js";
import { dated, field, said, tag } from "./messages.js";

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
  const branch = new Set<JsonObject>();
  for (let node = leaf; node && !branch.has(node); node = nodeAt(asString(field(node, "parent")))) branch.add(node);
  yield { type: "conversation", id: id && `chatgpt:${id}`, name: title || id || position, about: title };
  for (const node of [...branch].reverse()) {
    const parts = readNode(asObject(field(node, "message")));
    if (parts.length) yield message(parts);
  }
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
