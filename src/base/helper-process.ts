import { type ChildProcess, type ForkOptions, fork } from "node:child_process";
import { messageOf } from "./errors.js";
import { packagePath } from "./own-package.js";
import type { Answered, Asked } from "./rpc.js";
import { answerWith, Questions } from "./rpc.js";

/** One of the package's programs, which answers questions. It keeps this process alive only while an answer is due. */
export class HelperProcess<Question, Answer> {
  private readonly child: ChildProcess;
  private readonly questions = new Questions<Question, Answer>((asked) => this.child.send(asked));

  constructor(program: string, words: string[], options: Pick<ForkOptions, "cwd" | "env">, onEnd: () => void) {
    this.child = fork(packagePath(`dist/${program}.js`), words, {
      ...options,
      // Node's options are meant for unloop itself, and a preload with a relative path would not be found from `cwd`.
      env: { ...(options.env ?? process.env), NODE_OPTIONS: undefined },
      execArgv: [],
      stdio: ["ignore", "ignore", "ignore", "ipc"],
      detached: true,
    });
    const fail = (cause: unknown) => {
      onEnd();
      this.questions.failAll(`its process ended (${messageOf(cause)})`);
    };
    this.child.on("message", (answered: Answered<Answer>) => this.questions.take(answered));
    this.child.on("error", fail).on("exit", (code, signal) => fail(signal ?? `exit code ${code}`));
  }

  ask(question: Question): Promise<Answer> {
    const handles = [this.child, this.child.channel];
    for (const handle of handles) handle?.ref();
    return this.questions.ask(question).finally(() => {
      if (this.questions.areAnswered) for (const handle of handles) handle?.unref();
    });
  }
}

/** The other end, for the helper's own program. */
export function answerQuestions<Question, Answer>(answerTo: (question: Question) => Promise<Answer>): void {
  process.on("message", async (asked: Asked<Question>) => {
    const answered = await answerWith(answerTo, asked);
    if (process.connected) process.send?.(answered);
  });
}
