const Z_95 = 1.959964;

/** Wilson's 95% interval for a share, which stays honest for a small count and at 0% and 100%. */
export function wilsonInterval(successes: number, total: number): [low: number, high: number] {
  if (!total) return [0, 1];
  const centre = successes + Z_95 ** 2 / 2;
  const margin = Z_95 * Math.sqrt((successes * (total - successes)) / total + Z_95 ** 2 / 4);
  const scale = total + Z_95 ** 2;
  return [successes ? (centre - margin) / scale : 0, successes < total ? (centre + margin) / scale : 1];
}

/** The exact two-sided sign test: how often a fair coin splits at least this unevenly. */
export function signTest(won: number, lost: number): number {
  const total = won + lost;
  // In logarithms, because 2^-total is zero for a large eval.
  let logChance = -total * Math.LN2;
  let tail = 0;
  for (let count = 0; count <= Math.min(won, lost); count++) {
    tail += Math.exp(logChance);
    logChance += Math.log((total - count) / (count + 1));
  }
  return Math.min(1, 2 * tail);
}
