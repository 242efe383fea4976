/** The ways in which code, settings and commands give a value to a name. Every pattern is bounded, so masking is linear. */
import {
  block,
  QUOTED,
  quoted,
  quotedOrWord,
  reader,
  restOfLine,
  unlessCode,
  type ValueReader,
  WORD,
} from "./secret-values.js";

interface Spelling {
  /** Held against the name's start, and may look behind it. */
  name: RegExp;
  /** From the name's end to the value. */
  between: RegExp;
  values: ValueReader[];
}

const { raw } = String;
const QUOTE = raw`(?:\\?["'])`;
const GAP = "[ \\t]{0,20}";
/** Also over the end of a line, and the next one's number or mark. */
const BREAK = raw`${GAP}(?:(?:\r?\n|(?:\\r)?\\n)(?: {0,8}\d{1,8}(?:[\t:-]|\\t)|[\w./-]{1,200}[:-]\d{1,8}[:-])?[+#-]?[ \t]{0,80})?`;
const VARIABLE = raw`(?:[\w.]{0,60}\.)?[A-Z\d_]{1,80}(?![\w.])`;
const TYPE = raw`(?::${GAP}[\w&][\w&'<>[\]|?. ]{0,40}| string )`;
const SETTER = raw`(?:define|[pP]ut|[sS]et|[aA]dd|append|[eE]nv|ENV|environ)[\w.]{0,20}\(${BREAK}${QUOTE}`;
const CONNECTION = raw`\b(?:[Ss]erver|SERVER|[Hh]ost|Source|[Uu]ser(?: ?I[Dd]|name)?|U[Ii][Dd]|uid|[Dd]atabase|DSN)=[^\n"']{0,200}; ?`;

/** What follows a flag in a manual or a sentence. */
const USAGE =
  /^(?:[<[{(|&$]|-[a-z-]|[A-Z_]+\W*$|\W+$|(?:an?|and|are|args?|arguments?|as|by|can|flags?|for|from|if|in|instead|is|must|not|on|options?|or|parameter|requires|should|so|str|string|switch|that|the|to|value|was|when|which|will|with|password|token|secret|key)\W*$)/;
const argument = reader(WORD, USAGE);
const unlessName = reader(QUOTED, /^[A-Z]+(?:_[A-Z\d]+)+$/);
const element = reader(/(?!\s)(?:[^<\\\]\r\n]|\\[^rn]|\](?!\]>)){1,4000}(?=(?:\]\]>|\s|\\[rn]){0,80}<\/)/y);

const spelling = (name: string, between: string, ...values: ValueReader[]): Spelling => ({
  name: new RegExp(name, "y"),
  between: new RegExp(between, "y"),
  values,
});

/** The first that finds a value decides. */
export const SPELLINGS: readonly Spelling[] = [
  // Server=db;Password=two words;
  spelling(
    `(?<=${CONNECTION})`,
    "=",
    quoted,
    reader(/\{[^}\n]{1,200}\}(?!\})|(?:[^;"'\\\r\n]|\\[^rn"']){1,200}(?=;)/y),
  ),
  // PASSWORD=value, password: value, "password": "value"
  spelling("", `${QUOTE}?=`, quoted, unlessCode),
  spelling("", `${QUOTE}?${GAP}[:=]${GAP}`, quoted, block, restOfLine),
  // 'password' => 'value', password := "value", password: string = "value"
  spelling("", raw`(?:${QUOTE}|\[\d{0,4}\])?(?:${GAP}(?:=>|(?::|\?\??|\|\|)?=)|${TYPE}=)${BREAK}`, quoted),
  // env["PASSWORD"] = "value", config[:password] = "value"
  spelling(`(?<=["':])`, raw`${QUOTE}?\]${GAP}(?:\?\?|\|\|)?=${BREAK}`, quoted),
  // env.PASSWORD ?? "value"
  spelling(VARIABLE, raw`(?:${QUOTE}[\])])? (?:\?\?|\|\||or) `, unlessName),
  // define("PASSWORD", "value"), setPassword("value")
  spelling(`(?<=${SETTER})`, `${QUOTE},${BREAK}`, unlessName),
  spelling(raw`(?:[\w.]{0,60}\.)?(?:set|with)[A-Z_]`, raw`\(`, unlessName),
  // PASSWORD ?= value
  spelling(VARIABLE, `${GAP}(?:\\?|::?)=${GAP}`, quotedOrWord),
  // ENV PASSWORD value, and a .netrc's login app password value
  spelling(raw`(?<=\b(?:ENV|[Ss]et[Ee]nv|setx|set -[gU]?x)[ \t]{1,20})`, "[ \\t]{1,40}", quoted, argument),
  spelling(raw`(?<=\bmachine \S{1,200}\s{1,20}login \S{1,80}\s{1,20})`, " ", quotedOrWord),
  // #define PASSWORD "value", and SQL's WITH PASSWORD 'value'
  spelling("(?<=(?:#define|WITH|with|ENCRYPTED|LOGIN) )(?:[A-Z]|password)", "[ \\t]{1,40}", quoted),
  // --password value, ["--password", "value"]
  spelling("--(?!no-|ask-)", " ", quoted, argument),
  spelling("--(?!no-|ask-)", `${QUOTE},${BREAK}`, reader(QUOTED, /^-| /)),
  // <password>value</password>
  spelling(
    raw`(?<=<(?:\w{1,20}:)?)([\w.-]{1,80})[ >][^<]{0,4000}(?:<!\[CDATA\[[^<]{0,4000})?</(?:\w{1,20}:)?\1>`,
    raw`(?: [^<>\n]{0,200})?>${BREAK}(?:<!\[CDATA\[)?`,
    element,
  ),
  // name: PASSWORD and then value: value, in YAML, JSON or XML
  spelling(
    raw`(?<=\b(?:[Nn]ame|[Kk]ey)${QUOTE}?${GAP}[:=]${GAP}${QUOTE}?)`,
    `${QUOTE}?,?(?: #[^\\n\\\\]{0,200})?${BREAK}${QUOTE}?[Vv]alue${QUOTE}?${GAP}[:=]${GAP}`,
    quoted,
    block,
    reader(WORD, /^[|{[(]|^[\w.]+[,;(]/),
  ),
  spelling("(?<=<(?:name|key)>)", `</(?:name|key)>${BREAK}<(?:value|string)>`, element),
];
