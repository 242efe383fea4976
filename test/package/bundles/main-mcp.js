import { callEachTool } from "./mcp.js";

callEachTool(process.argv[2]).then((results) => console.log(JSON.stringify(results)));
