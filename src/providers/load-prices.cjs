// CommonJS, because only its `require` is at once lazy, synchronous, and followed by a user's bundler.
// The build copies the list there from `@pydantic/genai-prices`.
exports.loadPrices = () => require("../../dist/bundled/genai-prices.cjs");
