const MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split(" ");
const MONTH = `(?<month>${MONTHS.join("|")})[a-z]*\\.?`;
const DAY = /(?<day>\d{1,2})(?:st|nd|rd|th)?/.source;
/** Only spellings with one meaning: 01/02/2024 has two. */
const DATES = [
  /\b(?<year>\d{4})[-/.年](?<month>\d\d?)[-/.月](?<day>\d\d?)(?:[T ](?<time>\d\d:\d\d(?::\d\d)?))?/,
  new RegExp(`\\b${DAY} (?:of )?${MONTH},? (?<year>\\d{4})`, "i"),
  new RegExp(`\\b${MONTH} ${DAY},? (?<year>\\d{4})`, "i"),
];
const WITH_ZONE = /^\d{4}-\d\d-\d\d[T ][\d:.]+ ?(?:Z|[+-]\d\d:?\d\d)$/i;

/** The day that a text names, with its time if that follows it, as ISO 8601. It stays in the zone that it was in. */
export function localTimeIn(text: string | undefined): string | undefined {
  const { year, month = "", day = "", time } = DATES.map((form) => form.exec(text ?? "")?.groups).find(Boolean) ?? {};
  const number = String(MONTHS.indexOf(month.toLowerCase()) + 1 || month);
  const date = `${year}-${number.padStart(2, "0")}-${day.padStart(2, "0")}`;
  if (Number.isNaN(Date.parse(date))) return undefined;
  return time ? `${date}T${time}` : date;
}

/** As `localTimeIn`, but in UTC where the zone is known, so that two times can be compared. */
export const isoTimeIn = (text: string | undefined): string | undefined =>
  (text && WITH_ZONE.test(text) && new Date(text).toJSON()) || localTimeIn(text);

/** For two ISO times. A bare day is neither before nor after an hour of that day. */
export function isBefore(one: string, other: string): boolean {
  const length = Math.min(one.length, other.length);
  return one.slice(0, length) < other.slice(0, length);
}

/** "Wednesday 2019-05-08", since a model cannot work out "last Friday" from the date alone. */
export function dayOf(time: string, daysLater = 0): string {
  const date = new Date(Date.parse(time.slice(0, 10)) + daysLater * 86_400_000);
  return `${date.toLocaleDateString("en", { weekday: "long", timeZone: "UTC" })} ${date.toJSON().slice(0, 10)}`;
}
