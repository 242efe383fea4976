import type { Message } from "./messages.js";

/** OpenAI's limit. */
const MAX_ID_LENGTH = 40;

/** Nine letters and digits meet every provider's rule for an id. */
export function mintId(serial: number, isTaken: (id: string) => boolean): string {
  for (let next = serial; ; next++) {
    const id = `call${next.toString(36).padStart(5, "0")}`;
    if (!isTaken(id)) return id;
  }
}

/** Gives a new id to each call that repeats one or, for another provider, has one that is too long. Results must be in order. */
export function withUsableIds(messages: Message[], changesProvider: boolean): Message[] {
  const taken = new Set<string>();
  let ids: string[] | undefined;
  const usable = (id: string) => {
    const isBad = !id || taken.has(id) || (changesProvider && id.length > MAX_ID_LENGTH);
    const chosen = isBad ? mintId(taken.size, (other) => taken.has(other)) : id;
    taken.add(chosen);
    return chosen;
  };
  return messages.map((message): Message => {
    if (message.role === "user") return message;
    if (message.role === "tool")
      return ids
        ? { ...message, results: message.results.map((result, at) => ({ ...result, id: ids?.[at] ?? result.id })) }
        : message;
    const parts = message.parts.map((part) => {
      const id = part.type === "call" && usable(part.id);
      return part.type === "call" && id && id !== part.id ? { ...part, id } : part;
    });
    const isChanged = parts.some((part, at) => part !== message.parts[at]);
    ids = isChanged ? parts.flatMap((part) => (part.type === "call" ? part.id : [])) : undefined;
    return isChanged ? { ...message, parts } : message;
  });
}
