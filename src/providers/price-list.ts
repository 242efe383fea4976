import type { ModelPrice } from "@pydantic/genai-prices";
import { loadPrices } from "#load-prices";
import type { Price, Rates } from "../recovery/spending.js";
import type { ModelTraits } from "../recovery/state.js";

type Listing = Pick<ModelTraits, "price" | "contextWindow">;

/** Who serves a model: a provider's name, or the URL of its API. */
export type PricedHost = { providerId: string } | { providerApiUrl: string };

const rates = (input: number, output: number, cacheRead: number): Rates => ({
  input,
  output,
  cacheRead,
  cacheWrite: input * 1.25,
});
const claude = (...given: Parameters<typeof rates>): Listing => ({ contextWindow: 1_000_000, price: rates(...given) });
const gpt = (input: number, output: number, cacheRead: number): Listing => ({
  contextWindow: 1_050_000,
  price: {
    ...rates(input, output, cacheRead),
    tiers: [{ above: 272_000, ...rates(input * 2, output * 1.5, cacheRead * 2) }],
  },
});

/** Models that are newer than the package's list, at their makers' prices. A row is unused once the list has it. */
const UNLISTED: [RegExp, Listing][] = [
  [/(?:^|\/)claude-sonnet-5[-.]6(?:-\d{8})?$/, claude(2, 10, 0.2)],
  [/(?:^|\/)claude-opus-5[-.]6(?:-\d{8})?$/, claude(4, 20, 0.2)],
  [/(?:^|\/)claude-(?:fable|mythos)-5[-.]2(?:-\d{8})?$/, claude(8, 40, 0.2)],
  [/(?:^|\/)gpt-6\.1-terra(?:-[\d-]{10})?$/, gpt(1, 5, 0.05)],
  [/(?:^|\/)gpt-6\.2-sol(?:-[\d-]{10})?$/, gpt(2, 10, 0.1)],
  [/(?:^|\/)gpt-6\.[23]-astra(?:-[\d-]{10})?$/, gpt(8, 40, 0.4)],
];

/** GPT-5 and later keep this much of their window for the output, whatever the cap. */
const GPT_OUTPUT_TOKENS = 128_000;

/** A hosted model's price and window, from the list that ships in `@pydantic/genai-prices`. Nothing is fetched. */
export function listedTraits(id: string, host: PricedHost): Listing {
  const { calcPrice, findProvider } = loadPrices();
  const provider = findProvider(host);
  if (!provider) return {};
  const found = calcPrice({}, id, { providerId: provider.id });
  const { price, contextWindow } = found
    ? { price: priceOf(found.model_price), contextWindow: found.model.context_window }
    : (UNLISTED.find(([pattern]) => pattern.test(id))?.[1] ?? {});
  const keepsOutput = /(?:^|\/)gpt-[56]/.test(id) && (contextWindow ?? 0) > GPT_OUTPUT_TOKENS * 2;
  return { price, contextWindow: contextWindow && contextWindow - (keepsOutput ? GPT_OUTPUT_TOKENS : 0) };
}

function priceOf(listed: ModelPrice): Price | undefined {
  // A free model has no entries. One with other entries alone is not paid for by the token.
  if (listed.input_mtok === undefined && Object.keys(listed).length) return undefined;
  const entries = [listed.input_mtok, listed.output_mtok, listed.cache_read_mtok, listed.cache_write_mtok];
  const ratesAbove = (tokens: number): Rates => {
    const [input = 0, output = 0, cacheRead, cacheWrite] = entries.map((entry) =>
      typeof entry === "object" ? (entry.tiers.findLast(({ start }) => start <= tokens)?.price ?? entry.base) : entry,
    );
    return { input, output, cacheRead, cacheWrite };
  };
  const starts = new Set(
    entries.flatMap((entry) => (typeof entry === "object" ? entry.tiers : [])).map((tier) => tier.start),
  );
  const tiers = [...starts].sort((a, b) => a - b).map((above) => ({ above, ...ratesAbove(above) }));
  return { ...ratesAbove(-1), ...(tiers.length && { tiers }) };
}
