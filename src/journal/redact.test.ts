import fc from "fast-check";
import { expect, it, vi } from "vitest";
import { commandEnvironment } from "../coding/environment.js";
import { environmentSecrets, redact, redactedContent, redactedJson, withoutSecrets } from "./redact.js";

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

const SPELLED = [
  "['password' => '§', 'port' => 1]",
  "define( 'DB_PASSWORD', '§' );",
  'os.getenv("API_KEY", "§")',
  'const apiKey: string = "§";',
  'const API_KEY: &str =\n    "§";',
  'password: Optional[bytes] = b"§"',
  'password := "§"',
  'os.environ["API_KEY"] = "§"',
  "config[:password] ||= '§'",
  'process.env.API_KEY ?? "§"',
  'source.setPassword("§");',
  '#define WIFI_PASSWORD "§"',
  "CREATE ROLE app WITH PASSWORD '§';",
  "<server><password>§</password></server>",
  '<s:Password Type="text">\n  §\n</s:Password>',
  "<password><![CDATA[§]]></password>",
  '<add key="ApiKey" value="§" />',
  "<name>db.password</name>\n<value>§</value>",
  "Server=db;Uid=app;Pwd=§;Port=1",
  "Server=db;Password=§;",
  "DSN=db;PWD=§",
  "mysql --password § main",
  "tool --api-key '§' --quiet",
  '["--password", "§"]',
  "curl -s -u app:§ localhost",
  "mysql -uroot -p§ main",
  "mysqldump -p§",
  "sshpass -p § ssh -p 22 host",
  "Cookie: session=§",
  "curl -H 'cookie: sid=§' localhost",
  "ENV API_KEY §\nRUN true",
  "API_KEY ?= §\nDB_PASS := §\n",
  "machine db login app password §",
  "- name: DB_PASSWORD\n  value: §\n- name: MODE\n  value: fast",
  '     8\t- name: "DB_PASSWORD"\r\n     9\t  value: "§"',
  "+  - name: DB_PASSWORD\n+    value: |\n+      §\n+  - name: MODE",
  '{"name": "DB_PASSWORD", "value": "§"}',
  "db:\n  password: |\n    §\n  port: 1",
  "password: |\n  §",
  "- password: >-\r\n    §\r\n  port: 1",
  "postgres://app:§@db/main",
];

it.each(SPELLED)("masks %j, also as raw JSON, and keeps it out of a name", (form) => {
  for (const written of [form, JSON.stringify(form)]) {
    const masked = written.replaceAll("§", "[redacted]");
    expect([redact(written.replaceAll("§", "horse")), redact(masked)]).toEqual([masked, masked]);
  }
  fc.assert(
    fc.property(fc.stringMatching(/^zq[a-zA-Z\d+/@!*_-]{2,20}qz$/), (secret) => {
      expect(withoutSecrets(form.replaceAll("§", secret), [])).not.toMatch(/zq|qz/);
    }),
    { seed: 1, numRuns: 30 },
  );
});

it.each([
  ["  1\tsecret: |\n  2\t  one\n  3\t\n  4\t  two\n  5\tport: 1", "  1\tsecret: |\n  2\t  [redacted]\n  5\tport: 1"],
  ["password: correct Horse 9", "password: [redacted]"],
  ["Host=db;Password=two words;Port=1", "Host=db;Password=[redacted];Port=1"],
  ["smtp://me@mail.test:a@b@mail.test:25", "smtp://me@mail.test:[redacted]@mail.test:25"],
  ["https://app:a/b@host.test/x?to=me@mail.test", "https://app:[redacted]@host.test/x?to=me@mail.test"],
  [`bad key Basic ${btoa("app:horses")} here`, "bad key Basic [redacted] here"],
  ["Its API key: hunter22, for now", "Its API key: [redacted], for now"],
  ["password:\u00a0hunter22", "password:\u00a0[redacted]"],
  ["Passwort: `hunter22`\nПароль: hunter22", "Passwort: `[redacted]`\nПароль: [redacted]"],
  ["密码：hunter22，别外传", "密码：[redacted]，别外传"],
  ["Password:\r\nhunter22\r\nPort 80", "Password:\r\n[redacted]\r\nPort 80"],
  [`Use _ghp_${"a1".repeat(15)}_ here`, "Use _[redacted] here"],
  ["bad key Basic dTphYmNk", "bad key Basic [redacted]"],
])("masks all of the secret in %j, and no more", (text, masked) => expect(redact(text)).toBe(masked));

it("masks the value beside a secret's name in a record", () => {
  const env = (value) => [
    { name: "DB_PASSWORD", value },
    { name: "MODE", value: "fast" },
  ];
  expect(JSON.parse(redactedContent(env("horse"), []))).toEqual(env("[redacted]"));
});

it.each([
  "Use --password to log in, --token <id>, --api-key KEY or --password --verbose. Basic authentication works.",
  "http://localhost:5173/@vite/client http://host:80/a@b file://C:/lib/a@2 ssh://git@host:org/repo@main",
  "- name: DB_PASSWORD\n  valueFrom:\n    secretKeyRef: {}\npassword: |\nport: 1",
  'pick("password", "email"); kinds[token] = "word"; tokens.map(token =>\n  token.text)',
  "<p>login <password> now</p> <password>$DB_PASS</password>\nAPI_KEY ?= $(shell cat key)",
  "--- PASS: TestPager (0.00s)\nPASS: test_pager",
  "interface User {\n  password: string\n}",
  "  password = request.password\n  self.token = token\n  connect(password=password)",
  "SyntaxError: Unexpected token: else",
  "if not token:\n    raise_401()\nAPI key: optional\n密码：请在2026年前修改",
  'mysql -u app -p main; mkdir -pv a; mysql -P3306 -p"$PW"; sshpass -f file ssh -p 22 host',
  "Cookie: sid=$SID\ninterface Visit { cookie: string }",
  'def read(name, pwd=None):\n  HEX_PAT = r"[0-9a-f]+"',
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
