import fc from "fast-check";
import { expect, it, vi } from "vitest";
import { commandEnvironment } from "../coding/environment.js";
import { environmentSecrets, redact, redactedContent, redactedJson } from "./redact.js";

const SECRET_NAMES =
  `PGPASSWORD DB_PASS DB_PASS_2 MYSQL_PWD SMTP_PW SSHPASS SIGNING_KEY GPG_PASSPHRASE REDISCLI_AUTH GITHUB_PAT
  npm_config__authToken MINIO_SECRETKEY`.split(/\s+/);
const PLAIN_NAMES = "OLDPWD SSH_AUTH_SOCK BYPASS_CACHE MONKEY MAX_TOKENS TEST_PASS_RATE GIT_CONFIG_KEY_0".split(" ");

it("keeps from commands, and masks, the variables that are named as secrets", () => {
  const names = [...SECRET_NAMES, ...PLAIN_NAMES];
  for (const name of names) vi.stubEnv(name, `value of ${name}.`);
  const given = commandEnvironment();
  expect(names.filter((name) => name in given)).toEqual(PLAIN_NAMES);
  const masked = (name) => redact(`value of ${name}.`, environmentSecrets()) === "[redacted]";
  expect(names.filter(masked)).toEqual(SECRET_NAMES);
});

it("knows a secret that is short, looks like a path, is escaped, is in a URL or holds another", () => {
  const values = { A_PASS: "hunter2", B_PASS: "hunter2-and-more", C_KEY: "/no/file+x", D_PASS: 'say "friend"' };
  for (const [name, value] of Object.entries(values)) vi.stubEnv(name, value);
  vi.stubEnv("DATABASE_URL", "postgres://app:onlyletters@db/main");
  const text = `${Object.values(values).join(" ")} say \\"friend\\" onlyletters`;
  expect(redact(text, environmentSecrets())).toBe(Array(6).fill("[redacted]").join(" "));
});

it.each([
  "DB_PASS=@",
  "export SIGNING_KEY='@ @'",
  "PGPASSWORD=@ psql",
  "run --password=@ now",
  "db:\n  password: @\n  port: 1",
  "  - MYSQL_PWD: @ # old",
  ".env:3:db_pass = @",
  "     7\tpassword: @ @\n",
  "spring.datasource.password=@",
  '{ signingKey: "@", size: 1 }',
  String.raw`{"content":"A=1\nDB_PASS=@\nB_KEY=\"@\"\npassword: @\n"}`,
])("masks what is named in %j", (text) => {
  expect(redact(text.replaceAll("@", "horse"))).toBe(text.replace("@ @", "@").replaceAll("@", "[redacted]"));
});

it.each([
  "--- PASS: TestPager (0.00s)\nPASS: test_pager",
  "interface User {\n  password: string\n}",
  "  password = request.password\n  self.token = token\n  connect(password=password)",
  "SyntaxError: Unexpected token: else",
  '  key: name\n  primary_key = True\n<li key="first">',
  "DB_PASS=$DB_PASS PWD=/home/a DB_KEY=\nif (API_KEY==other)",
  '{"a":"DB_PASS=","b":"text"}',
])("leaves %j readable", (text) => expect(redact(text)).toBe(text));

it("masks any value of a named line, and a second time changes nothing", () => {
  const value = fc.stringMatching(/^[a-zA-Z\d][\w!#%&*+,./:;<=>?@^|~(){}[\]-]{0,30}$/);
  fc.assert(
    fc.property(fc.constantFrom(...SECRET_NAMES.map((name) => name.toUpperCase())), value, (name, secret) => {
      const masked = `A=1\n${name}=[redacted]\nB=2`;
      expect([redact(`A=1\n${name}=${secret}\nB=2`), redact(masked)]).toEqual([masked, masked]);
    }),
  );
});

it("keeps unloop's own names exact, and none that a model chose", () => {
  const names = { branch: "unloop/postgres-1", files: ["postgres.ts"], workspace: "/home/postgres/tree" };
  const record = { details: { ...names, answer: "postgres" }, call: { arguments: { id: "postgres", DB_PASS: "x" } } };
  expect(JSON.parse(redactedJson(record, ["postgres"]))).toEqual({
    details: { ...names, answer: "[redacted]" },
    call: { arguments: { id: "[redacted]", DB_PASS: "[redacted]" } },
  });
  expect(redactedContent(names, ["postgres"])).not.toContain("postgres");
});
