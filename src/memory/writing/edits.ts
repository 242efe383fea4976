import { z } from "zod";
import { KINDS } from "../folder/memory-file.js";

export const MAX_BODY_LENGTH = 16_000;

const title = z.string().trim().min(1).max(200);
const body = z.string().trim().min(1).max(MAX_BODY_LENGTH);
const id = z.string().min(1).max(1000);
const scope = z.enum(["global", "project"]).describe("project: it holds only in the current project").optional();

export const CREATE = z.strictObject({ op: z.literal("create"), kind: z.enum(KINDS), title, body, scope });
export const UPDATE = z.strictObject({ op: z.literal("update"), id, title: title.optional(), body });
export const DELETE = z.strictObject({ op: z.literal("delete"), id });

export type Create = z.output<typeof CREATE>;
/** A change that a model asks for, whether in an extraction's answer or with a tool. */
export type Edit = Create | z.output<typeof UPDATE> | z.output<typeof DELETE>;
