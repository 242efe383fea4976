// Questions and answers between processes or threads.
import { messageOf, UsageError } from "./errors.js";

export interface Asked<Question> {
  id: number;
  question: Question;
}

/** `code` is that of a `UsageError`. */
export type Answered<Answer> = { id: number; answer: Answer } | { id: number; error: string; code?: string };

/** The asking side. Give it each message that comes back. */
export class Questions<Question, Answer> {
  private readonly waiting = new Map<number, (answered: Answered<Answer>) => void>();
  private count = 0;

  constructor(private readonly send: (asked: Asked<Question>) => void) {}

  get areAnswered(): boolean {
    return !this.waiting.size;
  }

  async ask(question: Question): Promise<Answer> {
    const id = this.count++;
    const answered = await new Promise<Answered<Answer>>((resolve) => {
      this.send({ id, question });
      this.waiting.set(id, resolve);
    });
    if (!("error" in answered)) return answered.answer;
    throw answered.code ? new UsageError(answered.code, answered.error) : new Error(answered.error);
  }

  take(answered: Answered<Answer>): void {
    this.waiting.get(answered.id)?.(answered);
    this.waiting.delete(answered.id);
  }

  /** For when the other side has gone. */
  failAll(error: string): void {
    for (const id of this.waiting.keys()) this.take({ id, error });
  }
}

/** The other side: the message to send back for one that came. */
export const answerWith = <Question, Answer>(
  answerTo: (question: Question) => Promise<Answer>,
  { id, question }: Asked<Question>,
): Promise<Answered<Answer>> =>
  answerTo(question).then(
    (answer) => ({ id, answer }),
    (error: unknown) => ({ id, error: messageOf(error), code: error instanceof UsageError ? error.code : undefined }),
  );
