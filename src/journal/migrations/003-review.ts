/**
 * The `_by_day` indexes hold every column that the review sums, in the order that it groups by. A period is then one
 * pass over an index, with no sort and no visit to the table.
 */
export const statements = [
  "alter table runs add column active_at double precision",
  "alter table runs add column ended_day integer",
  "alter table runs add column empty integer",
  "alter table runs add column fingerprint text",
  `create index runs_by_day on runs
    (ended_day, kind, model, status, ended_at, recoveries, empty, cost, input_tokens, output_tokens)
    where ended_day is not null`,
  `create index failed_runs_by_day on runs
    (ended_day, fingerprint, model, kind, ended_at, cost, input_tokens, output_tokens)
    where fingerprint is not null`,
  "create index runs_by_group on runs (fingerprint, ended_at) where fingerprint is not null",
  "create index runs_by_end on runs (ended_at)",
  `create table failure_groups (
    fingerprint text primary key,
    class text not null,
    source text not null,
    tool text,
    field text,
    message text not null,
    repeats integer not null,
    first_seen double precision not null,
    last_seen double precision not null,
    mark text not null,
    marked_at double precision not null,
    muted_until double precision
  )`,
  `create table treatments (
    run_id text not null references runs (id) on delete cascade,
    class text not null,
    remedy text not null,
    kind text not null,
    model text not null,
    ended_at double precision not null,
    ended_day integer not null,
    tried integer not null,
    worked integer not null,
    turns integer not null,
    tokens double precision not null,
    cost double precision,
    primary key (run_id, class, remedy)
  )`,
  `create index treatments_by_day on treatments
    (ended_day, class, model, remedy, kind, ended_at, tried, worked, turns, tokens, cost)`,
  `create table counters (
    series text primary key,
    value double precision not null,
    first_seen double precision not null
  )`,
];
