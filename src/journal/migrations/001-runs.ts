export const statements = [
  `create table runs (
    id text primary key,
    kind text not null,
    label text,
    provider text not null,
    model text not null,
    job_id text,
    status text not null,
    started_at double precision not null,
    ended_at double precision,
    duration_ms double precision,
    turns integer not null,
    input_tokens double precision not null,
    output_tokens double precision not null,
    cost double precision,
    recoveries integer not null
  )`,
  "create index runs_by_start on runs (started_at)",
  "create index runs_by_job on runs (job_id)",
  `create table run_bodies (
    run_id text primary key references runs (id) on delete cascade,
    request text,
    outcome text,
    details text
  )`,
  `create table events (
    run_id text not null references runs (id) on delete cascade,
    seq integer not null,
    type text not null,
    data text not null,
    primary key (run_id, seq)
  )`,
  `create table checkpoints (
    run_id text not null references runs (id) on delete cascade,
    seq integer not null,
    data text not null,
    primary key (run_id, seq)
  )`,
];
