import type { Family } from "../task.js";

/** Each needs the result of one call for the next. */
export const steps: Family = {
  tune: {
    copy(draw) {
      const text = `${draw.word()} ${draw.number(100, 999)}`;
      return {
        prompt: "Read a.txt, then write the same text to b.txt.",
        files: { "a.txt": text },
        goal: { files: { "a.txt": text, "b.txt": text } },
      };
    },
    pointer(draw) {
      const [name, code] = [`${draw.word()}.txt`, String(draw.number(1000, 9999))];
      return {
        prompt: "Read index.txt. It names another file. Read that file too, and tell me the code in it.",
        files: { "index.txt": `See ${name}`, [name]: `The code is ${code}.` },
        goal: { mentions: code },
      };
    },
    ticket(draw) {
      const [title, hours, label] = [`Fix ${draw.word()}`, draw.number(2, 9), draw.word()];
      return {
        prompt: "Read bug.txt, then create the ticket that it describes.",
        files: { "bug.txt": `Title: ${title}\nPriority: urgent\nHours: ${hours}\nLabel: ${label}` },
        goal: { tickets: [{ title, priority: "urgent", hours, labels: [label] }] },
      };
    },
  },
  report: {
    setting(draw) {
      const [host, port] = [draw.word(), draw.number(4000, 4999)];
      return {
        prompt: `Read app.ini, then write it back with the port changed to ${port} and nothing else changed.`,
        files: { "app.ini": `host=${host}\nport=80` },
        goal: { files: { "app.ini": `host=${host}\nport=${port}` } },
      };
    },
    find(draw) {
      const [name, status] = [`${draw.word()}.log`, String(draw.number(400, 599))];
      return {
        prompt: "List the files, read the one that ends in .log, and tell me the status number in it.",
        files: { "readme.md": "Nothing here.", [name]: `request failed with status ${status}` },
        goal: { mentions: status },
      };
    },
    sum(draw) {
      const [first, second] = [draw.number(11, 40), draw.number(11, 40)];
      return {
        prompt: "Read numbers.txt, add its two numbers, and write only the sum to sum.txt.",
        files: { "numbers.txt": `${first}\n${second}` },
        goal: { files: { "sum.txt": String(first + second) } },
      };
    },
  },
};
