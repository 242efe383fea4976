// A run that is described in JSON, so that a release and today's code can be given the very same one.

/** `unloop` is a package's exports. `checked` gives the run a check, which accepts every answer. */
export async function playStored(unloop, { tools = [], replies, traits, checked, ...options }) {
  const [ran, answers] = [[], []];
  const define = (tool) =>
    unloop.defineTool({
      ...tool,
      execute(values) {
        ran.push({ name: tool.name, values });
        return `${tool.name} is done`;
      },
    });
  const model = options.model ?? unloop.scriptedModel(replies, traits);
  const check = checked ? (answer) => void answers.push(answer) : undefined;
  const outcome = await unloop.runAgent({ ...options, model, tools: tools.map(define), check });
  return { outcome, ran, answers, requests: model.requests ?? [] };
}

/** What a run did, without unloop's own words, which a release may change. */
export const conductOf = ({ outcome, ran, answers, requests }) => ({
  status: outcome.status,
  output: outcome.output,
  errors: outcome.errors.map(({ class: name, count }) => `${name} ${count}`),
  recoveries: outcome.recoveries.map(({ class: name, remedy, worked }) => `${name} ${remedy} ${worked}`),
  spent: { turns: outcome.usage.turns, input: outcome.usage.inputTokens, output: outcome.usage.outputTokens },
  history: outcome.messages.map(
    ({ role, results }) => results?.map(({ isError }) => (isError ? "error" : "result")) ?? role,
  ),
  choices: requests.map(({ choice }) => choice),
  ran,
  answers,
});

export const offerOf = ({ system, tools }) => ({
  system,
  tools: tools.map(({ name, description, schema }) => ({ name, description, schema })),
});
