import type { StandardSchemaV1 } from "@standard-schema/spec";
import { z } from "zod";
import { CREATE, DELETE, UPDATE } from "../writing/edits.js";

const MAX_OPERATIONS = 100;

const sources = z.array(z.int().min(0).max(1e9)).min(1).max(200).describe("The index of each message that shows it");

export const OPERATION = z.discriminatedUnion("op", [
  CREATE.extend({ sources }),
  UPDATE.extend({ sources }),
  DELETE.extend({ sources }),
]);
export type Operation = z.output<typeof OPERATION>;

/**
 * `reason` is not required by the schema, whose later remedies take the tools away: a zero is only worth something from
 * a model that could still have searched.
 */
const answerOf = <Item extends z.ZodType>(operation: Item) =>
  z.strictObject({
    operations: z.array(operation).max(MAX_OPERATIONS),
    reason: z.string().describe("Required when there is no operation: why nothing is worth remembering").optional(),
  });

const [STRICT, ENVELOPE] = [answerOf(OPERATION), answerOf(z.unknown())];
export type ExtractionAnswer = z.output<typeof ENVELOPE>;

/**
 * The model is shown the strict schema. An answer with at least one well-formed operation is let through all the same,
 * and the others are refused one by one, so that they cannot take it down with them.
 */
export const ANSWER: StandardSchemaV1<unknown, ExtractionAnswer> = {
  "~standard": {
    ...STRICT["~standard"],
    validate(value) {
      const { data } = ENVELOPE.safeParse(value);
      const isUsable = data?.operations.some((operation) => OPERATION.safeParse(operation).success);
      return data && isUsable ? { value: data } : STRICT["~standard"].validate(value);
    },
  },
};
