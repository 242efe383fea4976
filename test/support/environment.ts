import fc from "fast-check";

// No test may reach a hosted model, the user's data, or the user's git configuration.
for (const name of Object.keys(process.env)) {
  if (/^(?:ANTHROPIC_|OPENAI_|UNLOOP_(?!TEST_))/.test(name)) delete process.env[name];
}
process.env.GIT_CONFIG_GLOBAL = "/dev/null";
process.env.GIT_CONFIG_NOSYSTEM = "1";
// Tests reach only loopback, and reading a bundle of certificates can triple the time that each Node process takes to start.
delete process.env.NODE_EXTRA_CA_CERTS;

fc.configureGlobal({ seed: Number(process.env.UNLOOP_TEST_SEED ?? 20_261_225) });
