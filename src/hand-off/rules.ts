import type { MarkupOptions } from "../reading/markup/reading.js";
/** What a client asked for, and what its surface lets stand. It is plain data, so that a replay can follow it. */
export type HandOffRules = Partial<{
  requiresCall: boolean;
  allowsOneCall: boolean;
  /** Another model was asked first, and never made good a call that was rejected. */
  owesCall: boolean;
  /** The text is to be JSON, so it is never taken for a call and nothing can be added to it. */
  isStructured: boolean;
  /** The provider may know of tools that the request does not list. */
  hasUnlistedTools: boolean;
  /** The client has asked the provider to leave out part of the history. */
  prunesHistory: boolean;
  /** "Let me read the file." with no call is an answer, as it may be in a chat. */
  announcementStands: boolean;
  /** Text that ends at the output cap is handed on. Otherwise it is asked for again, with a higher cap. */
  cutTextStands: boolean;
  /** Whatever answers a request with no tools is handed on. */
  toollessStands: boolean;
  /** A refusal, and a reply that ran into the end of the window, are handed on without their calls. */
  refusalStands: boolean;
}>;

/** The gateway's clients are programs that nobody here can change, so it asks again only where they would fail. */
export const GATEWAY_RULES = {
  announcementStands: true,
  cutTextStands: true,
  toollessStands: true,
  refusalStands: true,
} satisfies HandOffRules;

export const markupFor = ({ isStructured }: HandOffRules): MarkupOptions => (isStructured ? { bareJson: false } : {});
