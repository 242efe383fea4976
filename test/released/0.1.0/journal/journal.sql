CREATE TABLE migrations (name text primary key);
CREATE TABLE runs (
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
  , active_at double precision, ended_day integer, empty integer, fingerprint text);
CREATE INDEX runs_by_start on runs (started_at);
CREATE INDEX runs_by_job on runs (job_id);
CREATE TABLE run_bodies (
    run_id text primary key references runs (id) on delete cascade,
    request text,
    outcome text,
    details text
  );
CREATE TABLE events (
    run_id text not null references runs (id) on delete cascade,
    seq integer not null,
    type text not null,
    data text not null,
    primary key (run_id, seq)
  );
CREATE TABLE checkpoints (
    run_id text not null references runs (id) on delete cascade,
    seq integer not null,
    data text not null,
    primary key (run_id, seq)
  );
CREATE TABLE batches (
    id text primary key,
    created_at double precision not null,
    settings text not null,
    pause text,
    deadline double precision,
    hold_until double precision not null,
    tokens double precision not null,
    cost double precision not null
  );
CREATE TABLE jobs (
    id text primary key,
    batch_id text not null references batches (id) on delete cascade,
    created_at double precision not null,
    position integer not null,
    kind text not null,
    task text not null,
    label text,
    step_of text,
    lane text,
    machine text,
    state text not null,
    waiting integer not null,
    queued_at double precision not null,
    not_before double precision not null,
    ended_at double precision,
    run_id text not null,
    claims integer not null,
    retries integer not null,
    lost_leases integer not null,
    lease_token text,
    lease_owner text,
    lease_until double precision,
    cancel_requested integer not null,
    tokens double precision not null,
    cost double precision not null,
    errors integer not null,
    constraint no_success_with_errors check (state <> 'succeeded' or errors = 0),
    constraint leased_while_running check ((state = 'running') = (lease_token is not null))
  );
CREATE INDEX jobs_in_line on jobs (state, waiting, created_at, position);
CREATE INDEX jobs_in_batch on jobs (batch_id, state, waiting, created_at, position);
CREATE INDEX jobs_by_run on jobs (run_id);
CREATE INDEX jobs_by_task on jobs (task);
CREATE UNIQUE INDEX one_job_a_lane on jobs (lane) where state = 'running';
CREATE TABLE job_bodies (
    job_id text primary key references jobs (id) on delete cascade,
    payload text,
    notes text,
    result text
  );
CREATE TABLE job_needs (
    job_id text not null references jobs (id) on delete cascade,
    needs_id text not null references jobs (id) on delete cascade,
    primary key (job_id, needs_id)
  );
CREATE INDEX job_dependants on job_needs (needs_id);
CREATE INDEX runs_by_day on runs
    (ended_day, kind, model, status, ended_at, recoveries, empty, cost, input_tokens, output_tokens)
    where ended_day is not null;
CREATE INDEX failed_runs_by_day on runs
    (ended_day, fingerprint, model, kind, ended_at, cost, input_tokens, output_tokens)
    where fingerprint is not null;
CREATE INDEX runs_by_group on runs (fingerprint, ended_at) where fingerprint is not null;
CREATE INDEX runs_by_end on runs (ended_at);
CREATE TABLE failure_groups (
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
  );
CREATE TABLE treatments (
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
  );
CREATE INDEX treatments_by_day on treatments
    (ended_day, class, model, remedy, kind, ended_at, tried, worked, turns, tokens, cost);
CREATE TABLE counters (
    series text primary key,
    value double precision not null,
    first_seen double precision not null
  );
insert into migrations values ('001-runs');
insert into migrations values ('002-jobs');
insert into migrations values ('003-review');
insert into runs values ('healthy', 'agent', 'The run healthy', 'scripted', 'scripted', null, 'succeeded', 1735689608073, 1735689608088, 10, 2, 2000, 200, 0.02, 0, 1735689608088, 20089, 0, null);
insert into runs values ('recovered', 'agent', 'The run recovered', 'scripted', 'scripted', null, 'succeeded', 1735689608090, 1735689608119, 27, 4, 4000, 400, 0.04, 2, 1735689608119, 20089, 0, null);
insert into runs values ('stuck', 'agent', 'The run stuck', 'scripted', 'scripted', null, 'failed', 1735689608121, 1735689608130, 8, 7, 7000, 700, 0.07, 0, 1735689608130, 20089, 0, 'v1-077a0bfff23a');
insert into runs values ('abandoned', 'agent', 'The run abandoned', 'scripted', 'scripted', null, 'partial', 1735689608311, 1735689608314, 2, 3, 3000, 300, 0.03, 0, 1735689608314, 20089, 0, 'v1-58dff78ec6d1');
insert into runs values ('refused', 'agent', 'The run refused', 'scripted', 'scripted', null, 'failed', 1735689608317, 1735689608319, 0, 0, 0, 0, 0, 0, 1735689608319, 20089, 0, 'v1-d621f621d083');
insert into runs values ('bad-key', 'agent', 'The run bad-key', 'scripted', 'scripted', null, 'failed', 1735689608494, 1735689608496, 0, 0, 0, 0, 0, 0, 1735689608496, 20089, 0, 'v1-1cae9f702b09');
insert into runs values ('regressed', 'agent', 'The run regressed', 'scripted', 'scripted', null, 'failed', 1735689608673, 1735689608674, 0, 0, 0, 0, 0, 0, 1735689608674, 20089, 0, 'v1-1cae9f702b09');
insert into runs values ('cancelled', 'agent', 'The run cancelled', 'scripted', 'scripted', null, 'cancelled', 1735689608676, 1735689608678, 1, 1, 1000, 100, 0.01, 0, 1735689608678, 20089, 0, null);
insert into runs values ('unended', 'agent', 'The run unended', 'scripted', 'scripted', null, 'running', 1735689608678, null, null, 0, 0, 0, null, 0, 1735689609681, null, null, null);
insert into run_bodies values ('healthy', '{"system":"You keep the harbour''s notes.","prompt":"Note the time of high water.","tools":[{"name":"save","description":"Saves a note.","schema":{"type":"object","properties":{"path":{"type":"string"},"body":{"type":"string"}},"required":["path","body"],"additionalProperties":false}},{"name":"find","description":"Finds notes.","readOnly":true,"schema":{"type":"object","properties":{"words":{"type":"string"}},"required":["words"],"additionalProperties":false}}],"policy":{"provider_transient":{"firstDelayMs":0}},"traits":{"maxTokens":8192,"price":{"input":5,"output":50}}}', '{"id":"healthy","status":"succeeded","errors":[],"output":"Done.","recoveries":[],"usage":{"turns":2,"requests":2,"inputTokens":2000,"outputTokens":200,"cacheReadTokens":0,"cacheWriteTokens":0,"cost":0.02},"durationMs":10}', null);
insert into run_bodies values ('recovered', '{"system":"You keep the harbour''s notes.","prompt":"Note the time of high water.","tools":[{"name":"save","description":"Saves a note.","schema":{"type":"object","properties":{"path":{"type":"string"},"body":{"type":"string"}},"required":["path","body"],"additionalProperties":false}},{"name":"find","description":"Finds notes.","readOnly":true,"schema":{"type":"object","properties":{"words":{"type":"string"}},"required":["words"],"additionalProperties":false}}],"policy":{"provider_transient":{"firstDelayMs":0}},"traits":{"maxTokens":8192,"price":{"input":5,"output":50}}}', '{"id":"recovered","status":"succeeded","errors":[],"output":"Done.","recoveries":[{"class":"invalid_arguments","remedy":"precise_error","message":"`save` lacks `body`","tool":"save","field":"body","turn":1,"worked":false},{"class":"invalid_arguments","remedy":"template_turn","message":"`save` lacks `body`","tool":"save","field":"body","turn":2,"worked":true}],"usage":{"turns":4,"requests":4,"inputTokens":4000,"outputTokens":400,"cacheReadTokens":0,"cacheWriteTokens":0,"cost":0.04},"durationMs":27}', null);
insert into run_bodies values ('stuck', '{"system":"You keep the harbour''s notes.","prompt":"Note the time of high water.","tools":[{"name":"save","description":"Saves a note.","schema":{"type":"object","properties":{"path":{"type":"string"},"body":{"type":"string"}},"required":["path","body"],"additionalProperties":false}},{"name":"find","description":"Finds notes.","readOnly":true,"schema":{"type":"object","properties":{"words":{"type":"string"}},"required":["words"],"additionalProperties":false}}],"policy":{"provider_transient":{"firstDelayMs":0}},"traits":{"maxTokens":8192,"price":{"input":5,"output":50}}}', '{"id":"stuck","status":"failed","errors":[{"class":"invalid_arguments","message":"`save` lacks `body`","field":"body","detail":"- `body` (string) is required and is missing\nKeys received: path.","tool":"save","turn":2,"count":6}],"recoveries":[],"usage":{"turns":7,"requests":7,"inputTokens":7000,"outputTokens":700,"cacheReadTokens":0,"cacheWriteTokens":0,"cost":0.07},"durationMs":8}', null);
insert into run_bodies values ('abandoned', '{"system":"You keep the harbour''s notes.","prompt":"Note the time of high water.","tools":[{"name":"save","description":"Saves a note.","schema":{"type":"object","properties":{"path":{"type":"string"},"body":{"type":"string"}},"required":["path","body"],"additionalProperties":false}},{"name":"find","description":"Finds notes.","readOnly":true,"schema":{"type":"object","properties":{"words":{"type":"string"}},"required":["words"],"additionalProperties":false}}],"policy":{"provider_transient":{"firstDelayMs":0}},"traits":{"maxTokens":8192,"price":{"input":5,"output":50}}}', '{"id":"abandoned","status":"partial","errors":[{"class":"invalid_arguments","message":"`save` lacks `path`","field":"path","detail":"- `path` (string) is required and is missing\nKeys received: body.","tool":"save","turn":1,"count":1},{"class":"abandoned_call","message":"the final answer came after a call to save that never ran","tool":"save","turn":2,"count":2}],"output":"Done.","recoveries":[],"usage":{"turns":3,"requests":3,"inputTokens":3000,"outputTokens":300,"cacheReadTokens":0,"cacheWriteTokens":0,"cost":0.03},"durationMs":2}', null);
insert into run_bodies values ('refused', '{"system":"You keep the harbour''s notes.","prompt":"Note the time of high water.","tools":[{"name":"save","description":"Saves a note.","schema":{"type":"object","properties":{"path":{"type":"string"},"body":{"type":"string"}},"required":["path","body"],"additionalProperties":false}},{"name":"find","description":"Finds notes.","readOnly":true,"schema":{"type":"object","properties":{"words":{"type":"string"}},"required":["words"],"additionalProperties":false}}],"policy":{"provider_transient":{"firstDelayMs":0}},"traits":{"maxTokens":8192,"price":{"input":5,"output":50}}}', '{"id":"refused","status":"failed","errors":[{"kind":"fatal","message":"HTTP 400: request req_8f3a9c21 to https://models.example/v1 for \"tides\" read notes/a.txt, at 0c1d2e3f4a after 12s","class":"provider_fatal","turn":0,"count":1}],"recoveries":[],"usage":{"turns":0,"requests":1,"inputTokens":0,"outputTokens":0,"cacheReadTokens":0,"cacheWriteTokens":0,"cost":0},"durationMs":0}', null);
insert into run_bodies values ('bad-key', '{"system":"You keep the harbour''s notes.","prompt":"Note the time of high water.","tools":[{"name":"save","description":"Saves a note.","schema":{"type":"object","properties":{"path":{"type":"string"},"body":{"type":"string"}},"required":["path","body"],"additionalProperties":false}},{"name":"find","description":"Finds notes.","readOnly":true,"schema":{"type":"object","properties":{"words":{"type":"string"}},"required":["words"],"additionalProperties":false}}],"policy":{"provider_transient":{"firstDelayMs":0}},"traits":{"maxTokens":8192,"price":{"input":5,"output":50}}}', '{"id":"bad-key","status":"failed","errors":[{"kind":"auth","message":"HTTP 401: invalid key","class":"provider_fatal","turn":0,"count":1}],"recoveries":[],"usage":{"turns":0,"requests":1,"inputTokens":0,"outputTokens":0,"cacheReadTokens":0,"cacheWriteTokens":0,"cost":0},"durationMs":0}', null);
insert into run_bodies values ('regressed', '{"system":"You keep the harbour''s notes.","prompt":"Note the time of high water.","tools":[{"name":"save","description":"Saves a note.","schema":{"type":"object","properties":{"path":{"type":"string"},"body":{"type":"string"}},"required":["path","body"],"additionalProperties":false}},{"name":"find","description":"Finds notes.","readOnly":true,"schema":{"type":"object","properties":{"words":{"type":"string"}},"required":["words"],"additionalProperties":false}}],"policy":{"provider_transient":{"firstDelayMs":0}},"traits":{"maxTokens":8192,"price":{"input":5,"output":50}}}', '{"id":"regressed","status":"failed","errors":[{"kind":"auth","message":"HTTP 401: invalid key","class":"provider_fatal","turn":0,"count":1}],"recoveries":[],"usage":{"turns":0,"requests":1,"inputTokens":0,"outputTokens":0,"cacheReadTokens":0,"cacheWriteTokens":0,"cost":0},"durationMs":0}', null);
insert into run_bodies values ('cancelled', '{"system":"You keep the harbour''s notes.","prompt":"Note the time of high water.","tools":[{"name":"save","description":"Saves a note.","schema":{"type":"object","properties":{"path":{"type":"string"},"body":{"type":"string"}},"required":["path","body"],"additionalProperties":false}},{"name":"find","description":"Finds notes.","readOnly":true,"schema":{"type":"object","properties":{"words":{"type":"string"}},"required":["words"],"additionalProperties":false}}],"policy":{"provider_transient":{"firstDelayMs":0}},"traits":{"maxTokens":8192,"price":{"input":5,"output":50}}}', '{"id":"cancelled","status":"cancelled","errors":[],"recoveries":[],"usage":{"turns":1,"requests":1,"inputTokens":1000,"outputTokens":100,"cacheReadTokens":0,"cacheWriteTokens":0,"cost":0.01},"durationMs":1}', null);
insert into run_bodies values ('unended', '{"system":"You keep the harbour''s notes.","prompt":"Note the time of high water.","tools":[{"name":"save","description":"Saves a note.","schema":{"type":"object","properties":{"path":{"type":"string"},"body":{"type":"string"}},"required":["path","body"],"additionalProperties":false}},{"name":"find","description":"Finds notes.","readOnly":true,"schema":{"type":"object","properties":{"words":{"type":"string"}},"required":["words"],"additionalProperties":false}}],"policy":{"provider_transient":{"firstDelayMs":0}},"traits":{"maxTokens":8192,"price":{"input":5,"output":50}}}', null, null);
insert into events values ('healthy', 0, 'request', '{"type":"request","turn":1,"plan":{"purpose":{"kind":"work"},"choice":"auto","maxTokens":8192,"adaptations":[],"delayMs":0},"at":1}');
insert into events values ('healthy', 1, 'reply', '{"type":"reply","turn":1,"reply":{"type":"reply","parts":[{"type":"call","name":"save","raw":"{\"path\":\"notes/tides.txt\",\"body\":\"High water at \\\"six\\\".\\n\"}"}],"finish":"calls","usage":{"inputTokens":1000,"outputTokens":100}},"durationMs":0,"cost":0.01,"at":1}');
insert into events values ('healthy', 2, 'call_started', '{"type":"call_started","turn":1,"call":{"id":"call00000","name":"save","arguments":{"path":"notes/tides.txt","body":"High water at \"six\".\n"}},"at":4}');
insert into events values ('healthy', 3, 'call_finished', '{"type":"call_finished","turn":1,"result":{"id":"call00000","name":"save","content":"save is done","isError":false,"durationMs":0},"at":4}');
insert into events values ('healthy', 4, 'request', '{"type":"request","turn":2,"plan":{"purpose":{"kind":"work"},"choice":"auto","maxTokens":8192,"adaptations":[],"delayMs":0},"at":5}');
insert into events values ('healthy', 5, 'reply', '{"type":"reply","turn":2,"reply":{"type":"reply","parts":[{"type":"text","text":"Done."}],"finish":"stop","usage":{"inputTokens":1000,"outputTokens":100}},"durationMs":0,"cost":0.01,"at":6}');
insert into events values ('recovered', 0, 'request', '{"type":"request","turn":1,"plan":{"purpose":{"kind":"work"},"choice":"auto","maxTokens":8192,"adaptations":[],"delayMs":0},"at":0}');
insert into events values ('recovered', 1, 'reply', '{"type":"reply","turn":1,"reply":{"type":"reply","parts":[{"type":"call","name":"save","raw":"{\"path\":\"notes/tides.txt\"}"}],"finish":"calls","usage":{"inputTokens":1000,"outputTokens":100}},"durationMs":0,"cost":0.01,"at":0}');
insert into events values ('recovered', 2, 'failure', '{"type":"failure","turn":1,"failure":{"class":"invalid_arguments","message":"`save` lacks `body`","field":"body","detail":"- `body` (string) is required and is missing\nKeys received: path.","tool":"save"},"remedy":"precise_error","remaining":4,"at":2}');
insert into events values ('recovered', 3, 'request', '{"type":"request","turn":2,"plan":{"purpose":{"kind":"work"},"choice":"auto","maxTokens":8192,"adaptations":[],"delayMs":0},"at":2}');
insert into events values ('recovered', 4, 'reply', '{"type":"reply","turn":2,"reply":{"type":"reply","parts":[{"type":"call","name":"save","raw":"{\"path\":\"notes/tides.txt\"}"}],"finish":"calls","usage":{"inputTokens":1000,"outputTokens":100}},"durationMs":0,"cost":0.01,"at":2}');
insert into events values ('recovered', 5, 'failure', '{"type":"failure","turn":2,"failure":{"class":"invalid_arguments","message":"`save` lacks `body`","field":"body","detail":"- `body` (string) is required and is missing\nKeys received: path.","tool":"save"},"remedy":"template_turn","remaining":3,"at":3}');
insert into events values ('recovered', 6, 'note', '{"type":"note","turn":2,"text":"Tools are off for this one turn. Reply with nothing but this JSON, every <<fill in>> replaced by the real, complete value. It will be run as your save call.\n\n{\n  \"name\": \"save\",\n  \"arguments\": {\n    \"path\": \"<<fill in: string>>\",\n    \"body\": \"<<fill in: string>>\"\n  }\n}","at":3}');
insert into events values ('recovered', 7, 'request', '{"type":"request","turn":3,"plan":{"purpose":{"kind":"template","cause":"invalid_arguments","tool":"save"},"choice":"none","maxTokens":8192,"adaptations":[],"delayMs":0},"at":3}');
insert into events values ('recovered', 8, 'reply', '{"type":"reply","turn":3,"reply":{"type":"reply","parts":[{"type":"text","text":"{\"name\":\"save\",\"arguments\":{\"path\":\"notes/tides.txt\",\"body\":\"High water at \\\"six\\\".\\n\"}}"}],"finish":"stop","usage":{"inputTokens":1000,"outputTokens":100}},"durationMs":0,"cost":0.01,"at":3}');
insert into events values ('recovered', 9, 'call_started', '{"type":"call_started","turn":3,"call":{"id":"call00002","name":"save","arguments":{"path":"notes/tides.txt","body":"High water at \"six\".\n"}},"at":25}');
insert into events values ('recovered', 10, 'call_finished', '{"type":"call_finished","turn":3,"result":{"id":"call00002","name":"save","content":"save is done","isError":false,"durationMs":0},"at":26}');
insert into events values ('recovered', 11, 'recovery', '{"type":"recovery","recovery":{"class":"invalid_arguments","remedy":"precise_error","message":"`save` lacks `body`","tool":"save","field":"body","turn":1,"worked":false},"at":26}');
insert into events values ('recovered', 12, 'recovery', '{"type":"recovery","recovery":{"class":"invalid_arguments","remedy":"template_turn","message":"`save` lacks `body`","tool":"save","field":"body","turn":2,"worked":true},"at":26}');
insert into events values ('recovered', 13, 'request', '{"type":"request","turn":4,"plan":{"purpose":{"kind":"work"},"choice":"auto","maxTokens":8192,"adaptations":[],"delayMs":0},"at":26}');
insert into events values ('recovered', 14, 'reply', '{"type":"reply","turn":4,"reply":{"type":"reply","parts":[{"type":"text","text":"Done."}],"finish":"stop","usage":{"inputTokens":1000,"outputTokens":100}},"durationMs":0,"cost":0.01,"at":26}');
insert into events values ('stuck', 0, 'request', '{"type":"request","turn":1,"plan":{"purpose":{"kind":"work"},"choice":"auto","maxTokens":8192,"adaptations":[],"delayMs":0},"at":0}');
insert into events values ('stuck', 1, 'reply', '{"type":"reply","turn":1,"reply":{"type":"reply","parts":[{"type":"call","name":"save","raw":"{\"path\":\"notes/tides.txt\",\"body\":\"High water at \\\"six\\\".\\n\"}"}],"finish":"calls","usage":{"inputTokens":1000,"outputTokens":100}},"durationMs":0,"cost":0.01,"at":0}');
insert into events values ('stuck', 2, 'call_started', '{"type":"call_started","turn":1,"call":{"id":"call00000","name":"save","arguments":{"path":"notes/tides.txt","body":"High water at \"six\".\n"}},"at":0}');
insert into events values ('stuck', 3, 'call_finished', '{"type":"call_finished","turn":1,"result":{"id":"call00000","name":"save","content":"save is done","isError":false,"durationMs":0},"at":1}');
insert into events values ('stuck', 4, 'request', '{"type":"request","turn":2,"plan":{"purpose":{"kind":"work"},"choice":"auto","maxTokens":8192,"adaptations":[],"delayMs":0},"at":1}');
insert into events values ('stuck', 5, 'reply', '{"type":"reply","turn":2,"reply":{"type":"reply","parts":[{"type":"call","name":"save","raw":"{\"path\":\"notes/tides.txt\"}"}],"finish":"calls","usage":{"inputTokens":1000,"outputTokens":100}},"durationMs":0,"cost":0.01,"at":1}');
insert into events values ('stuck', 6, 'failure', '{"type":"failure","turn":2,"failure":{"class":"invalid_arguments","message":"`save` lacks `body`","field":"body","detail":"- `body` (string) is required and is missing\nKeys received: path.","tool":"save"},"remedy":"precise_error","remaining":4,"at":1}');
insert into events values ('stuck', 7, 'request', '{"type":"request","turn":3,"plan":{"purpose":{"kind":"work"},"choice":"auto","maxTokens":8192,"adaptations":[],"delayMs":0},"at":1}');
insert into events values ('stuck', 8, 'reply', '{"type":"reply","turn":3,"reply":{"type":"reply","parts":[{"type":"call","name":"save","raw":"{\"path\":\"notes/tides.txt\"}"}],"finish":"calls","usage":{"inputTokens":1000,"outputTokens":100}},"durationMs":0,"cost":0.01,"at":1}');
insert into events values ('stuck', 9, 'failure', '{"type":"failure","turn":3,"failure":{"class":"invalid_arguments","message":"`save` lacks `body`","field":"body","detail":"- `body` (string) is required and is missing\nKeys received: path.","tool":"save"},"remedy":"template_turn","remaining":3,"at":2}');
insert into events values ('stuck', 10, 'note', '{"type":"note","turn":3,"text":"Tools are off for this one turn. Reply with nothing but this JSON, every <<fill in>> replaced by the real, complete value. It will be run as your save call.\n\n{\n  \"name\": \"save\",\n  \"arguments\": {\n    \"path\": \"<<fill in: string>>\",\n    \"body\": \"<<fill in: string>>\"\n  }\n}","at":2}');
insert into events values ('stuck', 11, 'request', '{"type":"request","turn":4,"plan":{"purpose":{"kind":"template","cause":"invalid_arguments","tool":"save"},"choice":"none","maxTokens":8192,"adaptations":[],"delayMs":0},"at":2}');
insert into events values ('stuck', 12, 'reply', '{"type":"reply","turn":4,"reply":{"type":"reply","parts":[{"type":"text","text":"{\"path\":\"notes/tides.txt\"}"}],"finish":"stop","usage":{"inputTokens":1000,"outputTokens":100}},"durationMs":0,"cost":0.01,"at":2}');
insert into events values ('stuck', 13, 'failure', '{"type":"failure","turn":4,"failure":{"class":"invalid_arguments","message":"`save` lacks `body`","field":"body","detail":"- `body` (string) is required and is missing\nKeys received: path.","tool":"save"},"remedy":"template_turn","remaining":2,"at":6}');
insert into events values ('stuck', 14, 'note', '{"type":"note","turn":4,"text":"`save` lacks `body`\n- `body` (string) is required and is missing\nKeys received: path.\nTools are off for this one turn. Reply with nothing but this JSON, every <<fill in>> replaced by the real, complete value. It will be run as your save call.\n\n{\n  \"name\": \"save\",\n  \"arguments\": {\n    \"path\": \"<<fill in: string>>\",\n    \"body\": \"<<fill in: string>>\"\n  }\n}","at":6}');
insert into events values ('stuck', 15, 'request', '{"type":"request","turn":5,"plan":{"purpose":{"kind":"template","cause":"invalid_arguments","tool":"save"},"choice":"none","maxTokens":8192,"adaptations":[],"delayMs":0},"at":6}');
insert into events values ('stuck', 16, 'reply', '{"type":"reply","turn":5,"reply":{"type":"reply","parts":[{"type":"text","text":"{\"path\":\"notes/tides.txt\"}"}],"finish":"stop","usage":{"inputTokens":1000,"outputTokens":100}},"durationMs":0,"cost":0.01,"at":6}');
insert into events values ('stuck', 17, 'failure', '{"type":"failure","turn":5,"failure":{"class":"invalid_arguments","message":"`save` lacks `body`","field":"body","detail":"- `body` (string) is required and is missing\nKeys received: path.","tool":"save"},"remedy":"template_turn","remaining":1,"at":7}');
insert into events values ('stuck', 18, 'note', '{"type":"note","turn":5,"text":"`save` lacks `body`\n- `body` (string) is required and is missing\nKeys received: path.\nTools are off for this one turn. Reply with nothing but this JSON, every <<fill in>> replaced by the real, complete value. It will be run as your save call.\n\n{\n  \"name\": \"save\",\n  \"arguments\": {\n    \"path\": \"<<fill in: string>>\",\n    \"body\": \"<<fill in: string>>\"\n  }\n}","at":7}');
insert into events values ('stuck', 19, 'request', '{"type":"request","turn":6,"plan":{"purpose":{"kind":"template","cause":"invalid_arguments","tool":"save"},"choice":"none","maxTokens":8192,"adaptations":[],"delayMs":0},"at":7}');
insert into events values ('stuck', 20, 'reply', '{"type":"reply","turn":6,"reply":{"type":"reply","parts":[{"type":"text","text":"{\"path\":\"notes/tides.txt\"}"}],"finish":"stop","usage":{"inputTokens":1000,"outputTokens":100}},"durationMs":0,"cost":0.01,"at":7}');
insert into events values ('stuck', 21, 'failure', '{"type":"failure","turn":6,"failure":{"class":"invalid_arguments","message":"`save` lacks `body`","field":"body","detail":"- `body` (string) is required and is missing\nKeys received: path.","tool":"save"},"remedy":"template_turn","remaining":0,"at":7}');
insert into events values ('stuck', 22, 'note', '{"type":"note","turn":6,"text":"`save` lacks `body`\n- `body` (string) is required and is missing\nKeys received: path.\nTools are off for this one turn. Reply with nothing but this JSON, every <<fill in>> replaced by the real, complete value. It will be run as your save call.\n\n{\n  \"name\": \"save\",\n  \"arguments\": {\n    \"path\": \"<<fill in: string>>\",\n    \"body\": \"<<fill in: string>>\"\n  }\n}","at":7}');
insert into events values ('stuck', 23, 'request', '{"type":"request","turn":7,"plan":{"purpose":{"kind":"template","cause":"invalid_arguments","tool":"save"},"choice":"none","maxTokens":8192,"adaptations":[],"delayMs":0},"at":7}');
insert into events values ('stuck', 24, 'reply', '{"type":"reply","turn":7,"reply":{"type":"reply","parts":[{"type":"text","text":"{\"path\":\"notes/tides.txt\"}"}],"finish":"stop","usage":{"inputTokens":1000,"outputTokens":100}},"durationMs":0,"cost":0.01,"at":7}');
insert into events values ('stuck', 25, 'failure', '{"type":"failure","turn":7,"failure":{"class":"invalid_arguments","message":"`save` lacks `body`","field":"body","detail":"- `body` (string) is required and is missing\nKeys received: path.","tool":"save"},"remaining":0,"at":8}');
insert into events values ('abandoned', 0, 'request', '{"type":"request","turn":1,"plan":{"purpose":{"kind":"work"},"choice":"auto","maxTokens":8192,"adaptations":[],"delayMs":0},"at":0}');
insert into events values ('abandoned', 1, 'reply', '{"type":"reply","turn":1,"reply":{"type":"reply","parts":[{"type":"call","name":"save","raw":"{\"body\":\"Six.\"}"}],"finish":"calls","usage":{"inputTokens":1000,"outputTokens":100}},"durationMs":0,"cost":0.01,"at":0}');
insert into events values ('abandoned', 2, 'failure', '{"type":"failure","turn":1,"failure":{"class":"invalid_arguments","message":"`save` lacks `path`","field":"path","detail":"- `path` (string) is required and is missing\nKeys received: body.","tool":"save"},"remedy":"precise_error","remaining":4,"at":1}');
insert into events values ('abandoned', 3, 'request', '{"type":"request","turn":2,"plan":{"purpose":{"kind":"work"},"choice":"auto","maxTokens":8192,"adaptations":[],"delayMs":0},"at":1}');
insert into events values ('abandoned', 4, 'reply', '{"type":"reply","turn":2,"reply":{"type":"reply","parts":[{"type":"text","text":"Done."}],"finish":"stop","usage":{"inputTokens":1000,"outputTokens":100}},"durationMs":0,"cost":0.01,"at":1}');
insert into events values ('abandoned', 5, 'failure', '{"type":"failure","turn":2,"failure":{"class":"abandoned_call","message":"the final answer came after a call to save that never ran","tool":"save"},"remedy":"remind","remaining":0,"at":1}');
insert into events values ('abandoned', 6, 'note', '{"type":"note","turn":2,"text":"The final answer came after a call to save that never ran. What it was meant to do has not been done. Do it yourself now: reply with a valid tool call and no other text.","at":1}');
insert into events values ('abandoned', 7, 'request', '{"type":"request","turn":3,"plan":{"purpose":{"kind":"work"},"choice":"auto","maxTokens":8192,"adaptations":[],"delayMs":0},"at":1}');
insert into events values ('abandoned', 8, 'reply', '{"type":"reply","turn":3,"reply":{"type":"reply","parts":[{"type":"text","text":"Done."}],"finish":"stop","usage":{"inputTokens":1000,"outputTokens":100}},"durationMs":0,"cost":0.01,"at":1}');
insert into events values ('abandoned', 9, 'failure', '{"type":"failure","turn":3,"failure":{"class":"abandoned_call","message":"the final answer came after a call to save that never ran","tool":"save"},"remaining":0,"at":2}');
insert into events values ('refused', 0, 'request', '{"type":"request","turn":1,"plan":{"purpose":{"kind":"work"},"choice":"auto","maxTokens":8192,"adaptations":[],"delayMs":0},"at":0}');
insert into events values ('refused', 1, 'fault', '{"type":"fault","turn":1,"fault":{"kind":"fatal","message":"HTTP 400: request req_8f3a9c21 to https://models.example/v1 for \"tides\" read notes/a.txt, at 0c1d2e3f4a after 12s","type":"fault"},"durationMs":0,"at":0}');
insert into events values ('refused', 2, 'failure', '{"type":"failure","turn":0,"failure":{"kind":"fatal","message":"HTTP 400: request req_8f3a9c21 to https://models.example/v1 for \"tides\" read notes/a.txt, at 0c1d2e3f4a after 12s","class":"provider_fatal"},"remaining":0,"at":0}');
insert into events values ('bad-key', 0, 'request', '{"type":"request","turn":1,"plan":{"purpose":{"kind":"work"},"choice":"auto","maxTokens":8192,"adaptations":[],"delayMs":0},"at":0}');
insert into events values ('bad-key', 1, 'fault', '{"type":"fault","turn":1,"fault":{"kind":"auth","message":"HTTP 401: invalid key","type":"fault"},"durationMs":0,"at":0}');
insert into events values ('bad-key', 2, 'failure', '{"type":"failure","turn":0,"failure":{"kind":"auth","message":"HTTP 401: invalid key","class":"provider_fatal"},"remaining":0,"at":0}');
insert into events values ('regressed', 0, 'request', '{"type":"request","turn":1,"plan":{"purpose":{"kind":"work"},"choice":"auto","maxTokens":8192,"adaptations":[],"delayMs":0},"at":0}');
insert into events values ('regressed', 1, 'fault', '{"type":"fault","turn":1,"fault":{"kind":"auth","message":"HTTP 401: invalid key","type":"fault"},"durationMs":0,"at":0}');
insert into events values ('regressed', 2, 'failure', '{"type":"failure","turn":0,"failure":{"kind":"auth","message":"HTTP 401: invalid key","class":"provider_fatal"},"remaining":0,"at":0}');
insert into events values ('cancelled', 0, 'request', '{"type":"request","turn":1,"plan":{"purpose":{"kind":"work"},"choice":"auto","maxTokens":8192,"adaptations":[],"delayMs":0},"at":0}');
insert into events values ('cancelled', 1, 'reply', '{"type":"reply","turn":1,"reply":{"type":"reply","parts":[{"type":"call","name":"save","raw":"{\"path\":\"notes/tides.txt\",\"body\":\"High water at \\\"six\\\".\\n\"}"}],"finish":"calls","usage":{"inputTokens":1000,"outputTokens":100}},"durationMs":0,"cost":0.01,"at":0}');
insert into events values ('cancelled', 2, 'call_started', '{"type":"call_started","turn":1,"call":{"id":"call00000","name":"save","arguments":{"path":"notes/tides.txt","body":"High water at \"six\".\n"}},"at":1}');
insert into events values ('cancelled', 3, 'call_finished', '{"type":"call_finished","turn":1,"result":{"id":"call00000","name":"save","content":"save is done","isError":false,"durationMs":0},"at":1}');
insert into events values ('unended', 0, 'request', '{"type":"request","turn":1,"plan":{"purpose":{"kind":"work"},"choice":"auto","maxTokens":8192,"adaptations":[],"delayMs":0},"at":1}');
insert into events values ('unended', 1, 'reply', '{"type":"reply","turn":1,"reply":{"type":"reply","parts":[{"type":"call","name":"save","raw":"{\"path\":\"notes/tides.txt\",\"body\":\"High water at \\\"six\\\".\\n\"}"}],"finish":"calls","usage":{"inputTokens":1000,"outputTokens":100}},"durationMs":0,"cost":0.01,"at":1}');
insert into events values ('unended', 2, 'call_started', '{"type":"call_started","turn":1,"call":{"id":"call00000","name":"save","arguments":{"path":"notes/tides.txt","body":"High water at \"six\".\n"}},"at":2}');
insert into events values ('unended', 3, 'call_finished', '{"type":"call_finished","turn":1,"result":{"id":"call00000","name":"save","content":"save is done","isError":false,"durationMs":0},"at":2}');
insert into events values ('unended', 4, 'request', '{"type":"request","turn":2,"plan":{"purpose":{"kind":"work"},"choice":"auto","maxTokens":8192,"adaptations":[],"delayMs":0},"at":2}');
insert into failure_groups values ('v1-077a0bfff23a', 'invalid_arguments', 'model', 'save', 'body', '`save` lacks `body`', 6, 1735689608130, 1735689608130, 'resolved', 1735689608299, null);
insert into failure_groups values ('v1-58dff78ec6d1', 'invalid_arguments', 'model', 'save', 'path', '`save` lacks `path`', 1, 1735689608314, 1735689608314, 'open', 1735689608314, null);
insert into failure_groups values ('v1-d621f621d083', 'provider_fatal', 'provider', null, null, 'HTTP 400: request req_8f3a9c21 to https://models.example/v1 for "tides" read notes/a.txt, at 0c1d2e3f4a after 12s', 1, 1735689608319, 1735689608319, 'muted', 1735689608484, null);
insert into failure_groups values ('v1-1cae9f702b09', 'provider_fatal', 'provider', null, null, 'HTTP 401: invalid key', 1, 1735689608496, 1735689608674, 'regressed', 1735689608674, null);
insert into treatments values ('recovered', 'invalid_arguments', 'precise_error', 'agent', 'scripted', 1735689608119, 20089, 1, 0, 1, 1100, 0.01);
insert into treatments values ('recovered', 'invalid_arguments', 'template_turn', 'agent', 'scripted', 1735689608119, 20089, 1, 1, 1, 1100, 0.01);
insert into treatments values ('stuck', 'invalid_arguments', 'precise_error', 'agent', 'scripted', 1735689608130, 20089, 1, 0, 1, 1100, 0.01);
insert into treatments values ('stuck', 'invalid_arguments', 'template_turn', 'agent', 'scripted', 1735689608130, 20089, 4, 0, 4, 4400, 0.04);
insert into treatments values ('stuck', 'invalid_arguments', 'none', 'agent', 'scripted', 1735689608130, 20089, 1, 0, 0, 0, null);
insert into treatments values ('abandoned', 'invalid_arguments', 'precise_error', 'agent', 'scripted', 1735689608314, 20089, 1, 0, 1, 1100, 0.01);
insert into treatments values ('abandoned', 'abandoned_call', 'remind', 'agent', 'scripted', 1735689608314, 20089, 1, 0, 1, 1100, 0.01);
insert into treatments values ('abandoned', 'abandoned_call', 'none', 'agent', 'scripted', 1735689608314, 20089, 1, 0, 0, 0, null);
insert into treatments values ('refused', 'provider_fatal', 'none', 'agent', 'scripted', 1735689608319, 20089, 1, 0, 0, 0, null);
insert into treatments values ('bad-key', 'provider_fatal', 'none', 'agent', 'scripted', 1735689608496, 20089, 1, 0, 0, 0, null);
insert into treatments values ('regressed', 'provider_fatal', 'none', 'agent', 'scripted', 1735689608674, 20089, 1, 0, 0, 0, null);
insert into counters values ('["cost","agent"]', 0.17, 1735689608088);
insert into counters values ('["duration_bucket","agent","0.1"]', 7, 1735689608088);
insert into counters values ('["duration_sum","agent"]', 0.047, 1735689608088);
insert into counters values ('["runs","agent","succeeded"]', 2, 1735689608088);
insert into counters values ('["tokens","agent","input"]', 17000, 1735689608088);
insert into counters values ('["tokens","agent","output"]', 1700, 1735689608088);
insert into counters values ('["turns","agent"]', 17, 1735689608088);
insert into counters values ('["effective_remedies","invalid_arguments","template_turn"]', 1, 1735689608119);
insert into counters values ('["failures","invalid_arguments"]', 9, 1735689608119);
insert into counters values ('["recovered_runs","agent"]', 1, 1735689608119);
insert into counters values ('["recoveries","invalid_arguments","precise_error"]', 1, 1735689608119);
insert into counters values ('["recoveries","invalid_arguments","template_turn"]', 1, 1735689608119);
insert into counters values ('["budgets_exhausted","invalid_arguments"]', 1, 1735689608130);
insert into counters values ('["first_causes","agent","invalid_arguments"]', 2, 1735689608130);
insert into counters values ('["runs","agent","failed"]', 4, 1735689608130);
insert into counters values ('["budgets_exhausted","abandoned_call"]', 1, 1735689608314);
insert into counters values ('["failures","abandoned_call"]', 2, 1735689608314);
insert into counters values ('["runs","agent","partial"]', 1, 1735689608314);
insert into counters values ('["budgets_exhausted","provider_fatal"]', 3, 1735689608319);
insert into counters values ('["failures","provider_fatal"]', 3, 1735689608319);
insert into counters values ('["first_causes","agent","provider_fatal"]', 3, 1735689608319);
insert into counters values ('["runs","agent","cancelled"]', 1, 1735689608678);
