import { answer } from "./agent.js";

export default { fetch: answer };
