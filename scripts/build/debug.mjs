// Takes the place of the `debug` package in the build: NODE_DEBUG=https-proxy-agent turns the agent's log on.
export { debuglog as default } from "node:util";
