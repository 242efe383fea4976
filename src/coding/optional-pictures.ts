import type { Message } from "../conversation/messages.js";
import type { Model } from "../providers/model.js";
import { refusesMedia } from "../wires/media.js";

const NOT_SHOWN = "[This model cannot take pictures or PDFs, so none is shown.]";

/**
 * Nothing says beforehand whether a server takes pictures, and a task must not fail because its model looked at one. Once
 * it has refused, the model is told that in place of each.
 */
export function withOptionalPictures(model: Model): Model {
  const plain = new WeakMap<Message, Message>();
  let hasRefused = false;
  const withoutMedia = (message: Message): Message => {
    if (message.role !== "tool" || !message.results.some(({ parts }) => parts)) return message;
    const results = message.results.map(({ parts, ...result }) =>
      parts ? { ...result, content: `${result.content}\n${NOT_SHOWN}` } : result,
    );
    const known = plain.get(message) ?? { role: "tool", results };
    plain.set(message, known);
    return known;
  };
  return {
    ...model,
    async send(request, options) {
      const first = hasRefused ? undefined : await model.send(request, options);
      if (first && !refusesMedia(first)) return first;
      hasRefused = true;
      return model.send({ ...request, messages: request.messages.map(withoutMedia) }, options);
    },
  };
}
