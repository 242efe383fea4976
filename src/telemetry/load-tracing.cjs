// CommonJS, because only its `require` is at once lazy, synchronous, and followed by a user's bundler.
exports.loadTracing = () => require("@opentelemetry/api");
