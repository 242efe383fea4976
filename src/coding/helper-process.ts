import { type ChildProcess, type ForkOptions, fork } from "node:child_process";
import { packagePath } from "../agent/own-package.js";
import { messageOf } from "../recovery/usage-error.js";

type Reply<Answer> = { id: number; answer: Answer } | { id: number; error: string };

/** One of the package's programs, which answers questions. It keeps this process alive only while an answer is due. */
export class HelperProcess<Question, Answer> {
  private readonly child: ChildProcess;
  private readonly waiting = new Map<number, (reply: Reply<Answer>) => void>();
  private count = 0;

  constructor(program: string, words: string[], options: Pick<ForkOptions, "cwd" | "env">, onEnd: () => void) {
    this.child = fork(packagePath(`dist/${program}.js`), words, {
      ...options,
      execArgv: [],
      stdio: ["ignore", "ignore", "ignore", "ipc"],
      detached: true,
    });
    const fail = (cause: unknown) => {
      onEnd();
      for (const [id, answer] of this.waiting) answer({ id, error: `its process ended (${messageOf(cause)})` });
    };
    this.child.on("message", (reply: Reply<Answer>) => this.waiting.get(reply.id)?.(reply));
    this.child.on("error", fail).on("exit", (code, signal) => fail(signal ?? `exit code ${code}`));
  }

  async ask(question: Question): Promise<Answer> {
    const id = this.count++;
    const answered = new Promise<Reply<Answer>>((resolve) => this.waiting.set(id, resolve));
    for (const handle of [this.child, this.child.channel]) handle?.ref();
    this.child.send({ id, question });
    const reply = await answered;
    this.waiting.delete(id);
    if (!this.waiting.size) for (const handle of [this.child, this.child.channel]) handle?.unref();
    if ("error" in reply) throw new Error(reply.error);
    return reply.answer;
  }
}

/** The other end, for the helper's own program. */
export function answerQuestions<Question, Answer>(answerTo: (question: Question) => Promise<Answer>): void {
  process.on("message", async ({ id, question }: { id: number; question: Question }) => {
    const reply: Reply<Answer> = await answerTo(question).then(
      (answer) => ({ id, answer }),
      (error: unknown) => ({ id, error: messageOf(error) }),
    );
    if (process.connected) process.send?.(reply);
  });
}
