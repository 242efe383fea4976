import { answer } from "./agent.js";
import { answerMcp } from "./mcp.js";

export default { fetch: (request) => (new URL(request.url).pathname === "/mcp" ? answerMcp : answer)(request) };
