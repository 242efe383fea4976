export { answerMcp as GET } from "../../mcp.js";
