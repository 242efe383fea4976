export { answer as GET } from "../../agent.js";
