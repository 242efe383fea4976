import { createRequire } from "node:module";
import type * as Re2 from "re2js";

const load = createRequire(import.meta.url);

/** The spaces and line ends that JavaScript's classes know and RE2's do not. */
const READ_DIFFERENTLY = /[\v\u00a0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000\ufeff]/;

/**
 * The engine for a stranger's patterns. It matches in linear time wherever RE2 means the same as JavaScript. The
 * rest, such as look-ahead, is left to JavaScript's own engine and to the deadline of the check.
 */
export function linearPattern(pattern: string): RegExp {
  const exact = nativePattern(pattern);
  const linear = re2Pattern(pattern);
  const namesSpace = /\\s/i.test(pattern);
  return Object.assign(new RegExp(exact), {
    test: (text: string) => (linear && !(namesSpace && READ_DIFFERENTLY.test(text)) ? linear : exact).test(text),
  });
}

/** Patterns that were written for other languages escape characters that Unicode mode wants bare. */
function nativePattern(pattern: string): RegExp {
  try {
    return new RegExp(pattern, "u");
  } catch (error) {
    if (error instanceof SyntaxError) return new RegExp(pattern);
    throw error;
  }
}

function re2Pattern(pattern: string): Re2.RE2JS | undefined {
  const { RE2JS, RE2JSException }: typeof Re2 = load("re2js");
  try {
    return RE2JS.compile(RE2JS.translateRegExp(pattern));
  } catch (error) {
    if (error instanceof RE2JSException) return undefined;
    throw error;
  }
}
