/** The file is plainly no conversation, as opposed to a transcript that is damaged or not understood. */
export class NoTranscript extends Error {}

export class SubAgentLog extends NoTranscript {
  constructor() {
    super("it is a sub-agent's log, whose user is a model");
  }
}
