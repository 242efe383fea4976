import { runOnEachWire } from "./agent.js";

runOnEachWire(process.argv[2]).then((runs) => console.log(JSON.stringify(runs)));
