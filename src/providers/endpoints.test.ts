import Anthropic from "@anthropic-ai/sdk";
import OpenAI from "openai";
import { afterEach, expect, it, vi } from "vitest";
import { startModelServer } from "../../test/support/model-server.js";
import { runAgent } from "../agent/run-agent.js";
import { anthropic } from "./anthropic.js";
import { openai } from "./openai.js";

afterEach(() => vi.unstubAllEnvs());

const CLIENT_HEADERS = /^(?:x-stainless-|sec-|accept|user-agent|content-length)/;

it.each([
  {
    name: "ANTHROPIC",
    path: "",
    variables: { AUTH_TOKEN: "token", CUSTOM_HEADERS: "X-Team: red\nX-Trace: a:b" },
    ours: () => anthropic("m"),
    theirs: () =>
      new Anthropic().messages.create({ model: "m", max_tokens: 9, messages: [{ role: "user", content: "Go." }] }),
  },
  {
    name: "OPENAI",
    path: "/v1",
    variables: { ORG_ID: "org", PROJECT_ID: "project", CUSTOM_HEADERS: "X-Team: red" },
    ours: () => openai("m"),
    theirs: () => new OpenAI().responses.create({ model: "m", input: "Go." }),
  },
])(
  "$name's variables give the same request as its official client's",
  async ({ name, path, variables, ours, theirs }) => {
    const { origin, requests } = await startModelServer(["One.", "Two."]);
    for (const [key, value] of Object.entries({ ...variables, API_KEY: "key", BASE_URL: origin + path }))
      vi.stubEnv(`${name}_${key}`, value);
    await runAgent({ model: ours(), prompt: "Go." });
    await theirs();
    const [own, official] = requests.map(({ headers }) =>
      Object.fromEntries(Object.entries(headers).filter(([header]) => !CLIENT_HEADERS.test(header))),
    );
    expect(own).toEqual({ ...official, "x-team": "red" });
  },
);
