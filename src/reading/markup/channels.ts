import { pattern } from "./patterns.js";

const THINK_TAG = /(?:\w+[:|])?think(?:ing|_fast|_faster)?(?::\w+)?>/;
const SPEAKER = /(?:<\|start\|>assistant ?)?/;

/** Tokens that end a message or a turn. */
export const MESSAGE_END =
  /<\|(?:end|return|eom|eot|eom_id|eot_id|im_end|endoftext|end_message|message_sep|content_model_end_sampling)\|>|<｜end▁of▁sentence｜>/;

/** Call markup that holds one of these starts a message of its own. */
export const MESSAGE_HEADER = /<\|(?:start|message)\|>/;

export type ChannelRole = "reasoning_start" | "reasoning_end" | "boundary";

/** The tokens that divide a reply into reasoning and answer. */
export const CHANNEL_TOKENS: Record<ChannelRole, RegExp[]> = {
  reasoning_start: [
    pattern`<${THINK_TAG}`,
    /\[THINK\]|<\|channel>(?:thought)?|<\|open\|>think<\|sep\|>/,
    /<\|(?:think:start|START_THINKING|content_thinking|inner_prefix|plamo:begin_think:plamo)\|>/,
    pattern`${SPEAKER}(?:<\|channel\|>analysis|\bto=(?:self|developer))<\|message\|>`,
  ],
  // The start may have been in the prompt, so one of these alone makes reasoning of all that came before.
  reasoning_end: [
    pattern`</${THINK_TAG}`,
    /\[\/THINK\]|<channel\|>|<\|close\|>think<\|sep\|>|\bassistantfinal/,
    /<\|(?:think:end|END_THINKING|inner_suffix|plamo:end_think:plamo)\|>/,
  ],
  // These end reasoning that is open, and say nothing of what came before.
  boundary: [
    MESSAGE_END,
    pattern`${SPEAKER}<\|channel\|>(?:final(?: ?<\|constrain\|>\w+)?|commentary)<\|message\|>`,
    pattern`${SPEAKER}\bto=(?:user|commentary)<\|message\|>`,
    /<\|start\|>assistant<\|message\|>/,
    /<\|(?:open|close)\|>(?:response|message)<\|sep\|>/,
    /<\|(?:(?:START|END)_(?:RESPONSE|TEXT)|message_model|content_text)\|>/,
  ],
};
