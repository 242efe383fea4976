export function loadTracing(): typeof import("@opentelemetry/api");
