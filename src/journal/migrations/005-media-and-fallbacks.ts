const KEPT = "run_id, class, remedy, kind, model, ended_at, ended_day, tried, worked, turns, tokens, cost";

/** `treatments` is made anew, because its key allowed a run only one model, and SQLite cannot drop a key. */
export const statements = [
  "create table media (hash text primary key, bytes bytea not null)",
  `create table run_media (
    run_id text not null references runs (id) on delete cascade,
    hash text not null references media (hash),
    primary key (run_id, hash)
  )`,
  "create index runs_by_media on run_media (hash)",
  "alter table runs add column parent_id text",
  "alter table runs add column parent_call_id text",
  "create index runs_by_parent on runs (parent_id) where parent_id is not null",
  "create index paused_runs on runs (ended_at) where status = 'paused'",
  "alter table treatments rename to old_treatments",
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
    successor text,
    rescued integer
  )`,
  `insert into treatments (${KEPT}) select ${KEPT} from old_treatments`,
  "drop table old_treatments",
  "create index treatments_by_run on treatments (run_id, class)",
  `create index treatments_by_day on treatments
    (ended_day, class, model, remedy, kind, ended_at, tried, worked, turns, tokens, cost)`,
  "create index takeovers_by_day on treatments (ended_day) where successor is not null",
];
