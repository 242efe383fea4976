import { PassThrough } from "node:stream";
import type { Outcome } from "../recovery/outcome.js";
import type { RunEvent } from "./events.js";
import type { AgentOptions, AnyOptions, OutputOf } from "./options.js";
import type { Paused } from "./pause.js";
import { type OutcomeOf, startAgent } from "./run-agent.js";
import type { Approval } from "./run-calls.js";
import type { Schema } from "./schema.js";
import { ShownText } from "./shown-text.js";

/** `text` is fit to show. `withdrawn` takes back the `text` of its turn, which is the last that was shown. */
export type StreamEvent = RunEvent | { type: "withdrawn"; turn: number; text: string; at: number };

export interface AgentStream<Ended = Outcome> extends AsyncIterable<StreamEvent> {
  outcome: Promise<Ended>;
}

/** Starts a run, and gives its events as they happen. The run does not wait for the reader, and goes on without one. */
export function streamAgent<
  S extends Schema | undefined = undefined,
  Answer extends Approval = boolean | string,
  Classes extends string = string,
>(options: AgentOptions<S, OutputOf<S>, Answer, Classes>): AgentStream<OutcomeOf<S, Answer>> {
  const events = new PassThrough({ objectMode: true });
  const send = (event: StreamEvent) => void (events.destroyed || events.write(event));
  let shown: ShownText | undefined;
  let at = 0;
  const run = async (): Promise<Outcome | Paused> => {
    const ended = await startAgent(options as AnyOptions, ({ contract }) => {
      shown = new ShownText(contract, (event) => send({ ...event, at }));
      return {
        onAppend: (message) => shown?.appended(message),
        onEvent(event) {
          at = event.at;
          shown?.event(event);
          if (event.type !== "text") send(event);
        },
      };
    });
    shown?.end(ended.messages, ended.output !== undefined);
    return ended;
  };
  const outcome = run();
  // What the run throws reaches whoever reads the events or awaits the outcome, and need not be heard by both.
  const close = () => {
    shown?.end([], false);
    events.end();
  };
  outcome.then(close, close);
  return {
    outcome: outcome as Promise<OutcomeOf<S, Answer>>,
    async *[Symbol.asyncIterator]() {
      yield* events;
      await outcome;
    },
  };
}
