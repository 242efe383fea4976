const PIECES_A_JOIN = 32;

/**
 * Text that arrives in small pieces. Adding each to a string would keep a node of some fifty bytes for every piece,
 * which over hundreds of open streams is many times the text itself.
 */
export class GrowingText {
  private pieces: string[] = [];

  constructor(private joined = "") {}

  add(piece: string): void {
    if (this.pieces.push(piece) === PIECES_A_JOIN) this.toString();
  }

  toString(): string {
    this.joined += this.pieces.join("");
    this.pieces = [];
    return this.joined;
  }
}
