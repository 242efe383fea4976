export const statements = [
  "alter table runs add column doubts text",
  "create index doubted_runs_by_day on runs (ended_day, doubts, kind, model, ended_at) where doubts is not null",
];
