import { connectMcp } from "unloop";

/** What each of the server's tools gives, or why it fails. */
export async function callEachTool(url) {
  const { tools, close } = await connectMcp({ tides: { url } });
  const context = { callId: "call", signal: new AbortController().signal };
  const results = await Promise.all(tools.map((tool) => tool.run({}, context).catch(({ message }) => message)));
  await close();
  return results;
}

export const answerMcp = async ({ url }) => Response.json(await callEachTool(new URL(url).searchParams.get("url")));
