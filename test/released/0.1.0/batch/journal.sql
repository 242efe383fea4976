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
insert into runs values ('8f3b515af1d8', 'coding', 'finished: finished', 'compatible', 'scripted', '8f3b515af1d8', 'succeeded', 1735689603254, 1735689603489, 196, 2, 200, 20, null, 0, 1735689603489, 20089, 0, null);
insert into runs values ('b48f0cec90cd', 'merge', 'finished into next', 'none', 'none', 'b48f0cec90cd', 'succeeded', 1735689603624, 1735689603626, 0, 0, 0, 0, null, 0, 1735689603626, 20089, 0, null);
insert into runs values ('53f89ec4f075', 'coding', 'outage: outage', 'compatible', 'scripted', '53f89ec4f075', 'failed', 1735689603671, 1735689603758, 38, 1, 100, 10, null, 0, 1735689603758, 20089, 0, 'v1-a212ed3a2bb9');
insert into runs values ('8bf9ad626359', 'coding', 'interrupted: interrupted', 'compatible', 'scripted', '8bf9ad626359', 'running', 1735689603791, null, null, 0, 0, 0, null, 0, 1735689603792, null, null, null);
insert into run_bodies values ('8f3b515af1d8', '{"system":"You are a software engineer working alone in a clone of a repository. Nobody can answer questions.\nUse the tools to read the code and to change it: describing a change does not make it. Change only what the task needs.\nDo not commit. When the work is done, reply with a short summary and no tool call.\n\nYour work is accepted only if this command then succeeds: test -f setup.txt && test ! -f broken.txt\n\nThe repository''s AGENTS.md says:\n\nWrite short lines.","prompt":"finished","tools":[{"name":"read_file","description":"Read a text file. A long one comes in pages.","readOnly":true,"parameterAliases":{"file_path":["path","file","filename"]},"schema":{"$schema":"https://json-schema.org/draft/2020-12/schema","type":"object","properties":{"file_path":{"type":"string","minLength":1,"description":"Relative to the repository''s root"},"offset":{"description":"The first line to read, from 1","type":"integer","minimum":0,"maximum":9007199254740991},"limit":{"description":"How many lines","type":"integer","minimum":1,"maximum":9007199254740991}},"required":["file_path"],"additionalProperties":false}},{"name":"replace_file","description":"Create a file, or replace all of its content.","aliases":["write_file","create_file"],"parameterAliases":{"file_path":["path","file","filename"],"content":["contents","file_text","new_content"]},"schema":{"$schema":"https://json-schema.org/draft/2020-12/schema","type":"object","properties":{"file_path":{"type":"string","minLength":1,"description":"Relative to the repository''s root"},"content":{"type":"string","description":"The whole new content"}},"required":["file_path","content"],"additionalProperties":false}},{"name":"edit_file","description":"Replace one piece of text in a file.","parameterAliases":{"file_path":["path","file","filename"],"old_string":["old_text","old_str","old"],"new_string":["new_text","new_str","new"]},"schema":{"$schema":"https://json-schema.org/draft/2020-12/schema","type":"object","properties":{"file_path":{"type":"string","minLength":1,"description":"Relative to the repository''s root"},"old_string":{"type":"string","minLength":1,"description":"Text that is in the file exactly once"},"new_string":{"type":"string"},"replace_all":{"type":"boolean"}},"required":["file_path","old_string","new_string"],"additionalProperties":false}},{"name":"list_files","description":"List the files that git does not ignore.","readOnly":true,"parameterAliases":{"path":["file_path","directory","dir"],"glob":["pattern"]},"schema":{"$schema":"https://json-schema.org/draft/2020-12/schema","type":"object","properties":{"path":{"description":"A folder or file; the whole repository if absent","type":"string"},"glob":{"description":"Such as *.ts","type":"string"}},"additionalProperties":false}},{"name":"search","description":"Find the lines in files that match a pattern.","readOnly":true,"aliases":["grep"],"parameterAliases":{"pattern":["query","regex"],"path":["file_path","directory","dir"]},"schema":{"$schema":"https://json-schema.org/draft/2020-12/schema","type":"object","properties":{"pattern":{"type":"string","minLength":1,"description":"A regular expression"},"path":{"description":"A folder or file; the whole repository if absent","type":"string"},"glob":{"description":"Such as *.ts","type":"string"}},"required":["pattern"],"additionalProperties":false}},{"name":"run_command","description":"Run a shell command in the repository''s root. It gets no input, and what it starts ends with it.","aliases":["bash","shell"],"parameterAliases":{"command":["cmd"]},"schema":{"$schema":"https://json-schema.org/draft/2020-12/schema","type":"object","properties":{"command":{"type":"string","minLength":1},"timeout_seconds":{"description":"120 if absent","type":"number","exclusiveMinimum":0,"maximum":1800}},"required":["command"],"additionalProperties":false}}],"policy":{"provider_transient":{"budget":1,"firstDelayMs":0},"verify_failed":{"budget":3,"remedies":["precise_error"],"refill":"never","seenAs":"The verify command failed"},"empty_diff":{"budget":1,"remedies":["precise_error"],"refill":"never","seenAs":"No file was changed"},"merge_conflict":{"budget":1,"remedies":["precise_error"],"refill":"never","seenAs":"Two changes do not merge"}},"limits":{"turns":250},"traits":{"forcedCalls":true,"ignoresToolChoice":false,"strictTools":false,"maxTokens":8192}}', '{"id":"8f3b515af1d8","status":"succeeded","errors":[],"output":"Done.","recoveries":[],"usage":{"turns":2,"requests":2,"inputTokens":200,"outputTokens":20,"cacheReadTokens":0,"cacheWriteTokens":0},"durationMs":196}', '{"commits":["64a79753df1f3d640c590035f903986caba6240b"],"branch":"unloop/finished-8f3b51","diffStat":"1 file changed, 1 insertion(+)","diff":"diff --git a/finished.txt b/finished.txt\nnew file mode 100644\nindex 0000000..f656398\n--- /dev/null\n+++ b/finished.txt\n@@ -0,0 +1 @@\n+finished"}');
insert into run_bodies values ('b48f0cec90cd', null, '{"id":"b48f0cec90cd","status":"succeeded","output":"","errors":[],"recoveries":[],"usage":{"turns":0,"requests":0,"inputTokens":0,"outputTokens":0,"cacheReadTokens":0,"cacheWriteTokens":0},"durationMs":0}', '{"commits":["64a79753df1f3d640c590035f903986caba6240b"],"mergedInto":"next"}');
insert into run_bodies values ('53f89ec4f075', '{"system":"You are a software engineer working alone in a clone of a repository. Nobody can answer questions.\nUse the tools to read the code and to change it: describing a change does not make it. Change only what the task needs.\nDo not commit. When the work is done, reply with a short summary and no tool call.\n\nYour work is accepted only if this command then succeeds: test -f setup.txt && test ! -f broken.txt\n\nThe repository''s AGENTS.md says:\n\nWrite short lines.","prompt":"outage","tools":[{"name":"read_file","description":"Read a text file. A long one comes in pages.","readOnly":true,"parameterAliases":{"file_path":["path","file","filename"]},"schema":{"$schema":"https://json-schema.org/draft/2020-12/schema","type":"object","properties":{"file_path":{"type":"string","minLength":1,"description":"Relative to the repository''s root"},"offset":{"description":"The first line to read, from 1","type":"integer","minimum":0,"maximum":9007199254740991},"limit":{"description":"How many lines","type":"integer","minimum":1,"maximum":9007199254740991}},"required":["file_path"],"additionalProperties":false}},{"name":"replace_file","description":"Create a file, or replace all of its content.","aliases":["write_file","create_file"],"parameterAliases":{"file_path":["path","file","filename"],"content":["contents","file_text","new_content"]},"schema":{"$schema":"https://json-schema.org/draft/2020-12/schema","type":"object","properties":{"file_path":{"type":"string","minLength":1,"description":"Relative to the repository''s root"},"content":{"type":"string","description":"The whole new content"}},"required":["file_path","content"],"additionalProperties":false}},{"name":"edit_file","description":"Replace one piece of text in a file.","parameterAliases":{"file_path":["path","file","filename"],"old_string":["old_text","old_str","old"],"new_string":["new_text","new_str","new"]},"schema":{"$schema":"https://json-schema.org/draft/2020-12/schema","type":"object","properties":{"file_path":{"type":"string","minLength":1,"description":"Relative to the repository''s root"},"old_string":{"type":"string","minLength":1,"description":"Text that is in the file exactly once"},"new_string":{"type":"string"},"replace_all":{"type":"boolean"}},"required":["file_path","old_string","new_string"],"additionalProperties":false}},{"name":"list_files","description":"List the files that git does not ignore.","readOnly":true,"parameterAliases":{"path":["file_path","directory","dir"],"glob":["pattern"]},"schema":{"$schema":"https://json-schema.org/draft/2020-12/schema","type":"object","properties":{"path":{"description":"A folder or file; the whole repository if absent","type":"string"},"glob":{"description":"Such as *.ts","type":"string"}},"additionalProperties":false}},{"name":"search","description":"Find the lines in files that match a pattern.","readOnly":true,"aliases":["grep"],"parameterAliases":{"pattern":["query","regex"],"path":["file_path","directory","dir"]},"schema":{"$schema":"https://json-schema.org/draft/2020-12/schema","type":"object","properties":{"pattern":{"type":"string","minLength":1,"description":"A regular expression"},"path":{"description":"A folder or file; the whole repository if absent","type":"string"},"glob":{"description":"Such as *.ts","type":"string"}},"required":["pattern"],"additionalProperties":false}},{"name":"run_command","description":"Run a shell command in the repository''s root. It gets no input, and what it starts ends with it.","aliases":["bash","shell"],"parameterAliases":{"command":["cmd"]},"schema":{"$schema":"https://json-schema.org/draft/2020-12/schema","type":"object","properties":{"command":{"type":"string","minLength":1},"timeout_seconds":{"description":"120 if absent","type":"number","exclusiveMinimum":0,"maximum":1800}},"required":["command"],"additionalProperties":false}}],"policy":{"provider_transient":{"budget":1,"firstDelayMs":0},"verify_failed":{"budget":3,"remedies":["precise_error"],"refill":"never","seenAs":"The verify command failed"},"empty_diff":{"budget":1,"remedies":["precise_error"],"refill":"never","seenAs":"No file was changed"},"merge_conflict":{"budget":1,"remedies":["precise_error"],"refill":"never","seenAs":"Two changes do not merge"}},"limits":{"turns":250},"traits":{"forcedCalls":true,"ignoresToolChoice":false,"strictTools":false,"maxTokens":8192}}', '{"id":"53f89ec4f075","status":"failed","errors":[{"kind":"transient","message":"HTTP 503: Down","class":"provider_transient","turn":1,"count":2}],"recoveries":[],"usage":{"turns":1,"requests":3,"inputTokens":100,"outputTokens":10,"cacheReadTokens":0,"cacheWriteTokens":0},"durationMs":38}', '{"commits":["f8a32a426085df592abbd1fcb9a64637268b226a"],"branch":"unloop/outage-53f89e","diffStat":"1 file changed, 1 insertion(+)","diff":"diff --git a/outage.txt b/outage.txt\nnew file mode 100644\nindex 0000000..817c028\n--- /dev/null\n+++ b/outage.txt\n@@ -0,0 +1 @@\n+ran","workspace":"{{root}}/home/workspaces/53f89ec4f075/tree"}');
insert into run_bodies values ('8bf9ad626359', '{"system":"You are a software engineer working alone in a clone of a repository. Nobody can answer questions.\nUse the tools to read the code and to change it: describing a change does not make it. Change only what the task needs.\nDo not commit. When the work is done, reply with a short summary and no tool call.\n\nYour work is accepted only if this command then succeeds: test -f setup.txt && test ! -f broken.txt\n\nThe repository''s AGENTS.md says:\n\nWrite short lines.","prompt":"interrupted","tools":[{"name":"read_file","description":"Read a text file. A long one comes in pages.","readOnly":true,"parameterAliases":{"file_path":["path","file","filename"]},"schema":{"$schema":"https://json-schema.org/draft/2020-12/schema","type":"object","properties":{"file_path":{"type":"string","minLength":1,"description":"Relative to the repository''s root"},"offset":{"description":"The first line to read, from 1","type":"integer","minimum":0,"maximum":9007199254740991},"limit":{"description":"How many lines","type":"integer","minimum":1,"maximum":9007199254740991}},"required":["file_path"],"additionalProperties":false}},{"name":"replace_file","description":"Create a file, or replace all of its content.","aliases":["write_file","create_file"],"parameterAliases":{"file_path":["path","file","filename"],"content":["contents","file_text","new_content"]},"schema":{"$schema":"https://json-schema.org/draft/2020-12/schema","type":"object","properties":{"file_path":{"type":"string","minLength":1,"description":"Relative to the repository''s root"},"content":{"type":"string","description":"The whole new content"}},"required":["file_path","content"],"additionalProperties":false}},{"name":"edit_file","description":"Replace one piece of text in a file.","parameterAliases":{"file_path":["path","file","filename"],"old_string":["old_text","old_str","old"],"new_string":["new_text","new_str","new"]},"schema":{"$schema":"https://json-schema.org/draft/2020-12/schema","type":"object","properties":{"file_path":{"type":"string","minLength":1,"description":"Relative to the repository''s root"},"old_string":{"type":"string","minLength":1,"description":"Text that is in the file exactly once"},"new_string":{"type":"string"},"replace_all":{"type":"boolean"}},"required":["file_path","old_string","new_string"],"additionalProperties":false}},{"name":"list_files","description":"List the files that git does not ignore.","readOnly":true,"parameterAliases":{"path":["file_path","directory","dir"],"glob":["pattern"]},"schema":{"$schema":"https://json-schema.org/draft/2020-12/schema","type":"object","properties":{"path":{"description":"A folder or file; the whole repository if absent","type":"string"},"glob":{"description":"Such as *.ts","type":"string"}},"additionalProperties":false}},{"name":"search","description":"Find the lines in files that match a pattern.","readOnly":true,"aliases":["grep"],"parameterAliases":{"pattern":["query","regex"],"path":["file_path","directory","dir"]},"schema":{"$schema":"https://json-schema.org/draft/2020-12/schema","type":"object","properties":{"pattern":{"type":"string","minLength":1,"description":"A regular expression"},"path":{"description":"A folder or file; the whole repository if absent","type":"string"},"glob":{"description":"Such as *.ts","type":"string"}},"required":["pattern"],"additionalProperties":false}},{"name":"run_command","description":"Run a shell command in the repository''s root. It gets no input, and what it starts ends with it.","aliases":["bash","shell"],"parameterAliases":{"command":["cmd"]},"schema":{"$schema":"https://json-schema.org/draft/2020-12/schema","type":"object","properties":{"command":{"type":"string","minLength":1},"timeout_seconds":{"description":"120 if absent","type":"number","exclusiveMinimum":0,"maximum":1800}},"required":["command"],"additionalProperties":false}}],"policy":{"provider_transient":{"budget":1,"firstDelayMs":0},"verify_failed":{"budget":3,"remedies":["precise_error"],"refill":"never","seenAs":"The verify command failed"},"empty_diff":{"budget":1,"remedies":["precise_error"],"refill":"never","seenAs":"No file was changed"},"merge_conflict":{"budget":1,"remedies":["precise_error"],"refill":"never","seenAs":"Two changes do not merge"}},"limits":{"turns":250},"traits":{"forcedCalls":true,"ignoresToolChoice":false,"strictTools":false,"maxTokens":8192}}', null, null);
insert into events values ('8f3b515af1d8', 0, 'request', '{"type":"request","turn":1,"plan":{"purpose":{"kind":"work"},"choice":"auto","maxTokens":8192,"adaptations":[],"delayMs":0},"at":6}');
insert into events values ('8f3b515af1d8', 1, 'reply', '{"type":"reply","turn":1,"reply":{"type":"reply","parts":[{"type":"call","id":"call_1_0","name":"replace_file","raw":"{\"file_path\":\"finished.txt\",\"content\":\"finished\\n\"}"}],"finish":"calls","finishDetail":"tool_calls","usage":{"inputTokens":100,"outputTokens":10,"cacheReadTokens":0,"cacheWriteTokens":0}},"durationMs":144,"at":150}');
insert into events values ('8f3b515af1d8', 2, 'call_started', '{"type":"call_started","turn":1,"call":{"id":"call_1_0","name":"replace_file","arguments":{"file_path":"finished.txt","content":"finished\n"}},"at":155}');
insert into events values ('8f3b515af1d8', 3, 'call_finished', '{"type":"call_finished","turn":1,"result":{"id":"call_1_0","name":"replace_file","content":"Created finished.txt (9 bytes).","isError":false,"durationMs":2},"at":158}');
insert into events values ('8f3b515af1d8', 4, 'request', '{"type":"request","turn":2,"plan":{"purpose":{"kind":"work"},"choice":"auto","maxTokens":8192,"adaptations":[],"delayMs":0},"at":163}');
insert into events values ('8f3b515af1d8', 5, 'reply', '{"type":"reply","turn":2,"reply":{"type":"reply","parts":[{"type":"text","text":"Done."}],"finish":"stop","finishDetail":"stop","usage":{"inputTokens":100,"outputTokens":10,"cacheReadTokens":0,"cacheWriteTokens":0}},"durationMs":6,"at":169}');
insert into events values ('8f3b515af1d8', 6, 'checked', '{"type":"checked","turn":2,"at":195}');
insert into events values ('53f89ec4f075', 0, 'request', '{"type":"request","turn":1,"plan":{"purpose":{"kind":"work"},"choice":"auto","maxTokens":8192,"adaptations":[],"delayMs":0},"at":2}');
insert into events values ('53f89ec4f075', 1, 'reply', '{"type":"reply","turn":1,"reply":{"type":"reply","parts":[{"type":"call","id":"call_3_0","name":"run_command","raw":"{\"command\":\"echo ran >> outage.txt\"}"}],"finish":"calls","finishDetail":"tool_calls","usage":{"inputTokens":100,"outputTokens":10,"cacheReadTokens":0,"cacheWriteTokens":0}},"durationMs":6,"at":8}');
insert into events values ('53f89ec4f075', 2, 'call_started', '{"type":"call_started","turn":1,"call":{"id":"call_3_0","name":"run_command","arguments":{"command":"echo ran >> outage.txt"}},"at":10}');
insert into events values ('53f89ec4f075', 3, 'call_finished', '{"type":"call_finished","turn":1,"result":{"id":"call_3_0","name":"run_command","content":"exit code 0\n","isError":false,"durationMs":6},"at":17}');
insert into events values ('53f89ec4f075', 4, 'request', '{"type":"request","turn":2,"plan":{"purpose":{"kind":"work"},"choice":"auto","maxTokens":8192,"adaptations":[],"delayMs":0},"at":18}');
insert into events values ('53f89ec4f075', 5, 'fault', '{"type":"fault","turn":2,"fault":{"type":"fault","kind":"transient","message":"HTTP 503: Down","status":503},"durationMs":5,"at":23}');
insert into events values ('53f89ec4f075', 6, 'failure', '{"type":"failure","turn":1,"failure":{"kind":"transient","message":"HTTP 503: Down","class":"provider_transient"},"remedy":"back_off","remaining":0,"at":24}');
insert into events values ('53f89ec4f075', 7, 'request', '{"type":"request","turn":2,"plan":{"purpose":{"kind":"work"},"choice":"auto","maxTokens":8192,"adaptations":[],"delayMs":0},"at":25}');
insert into events values ('53f89ec4f075', 8, 'fault', '{"type":"fault","turn":2,"fault":{"type":"fault","kind":"transient","message":"HTTP 503: Down","status":503},"durationMs":9,"at":34}');
insert into events values ('53f89ec4f075', 9, 'failure', '{"type":"failure","turn":1,"failure":{"kind":"transient","message":"HTTP 503: Down","class":"provider_transient"},"remaining":0,"at":34}');
insert into events values ('8bf9ad626359', 0, 'request', '{"type":"request","turn":1,"plan":{"purpose":{"kind":"work"},"choice":"auto","maxTokens":8192,"adaptations":[],"delayMs":0},"at":2}');
insert into events values ('8bf9ad626359', 1, 'reply', '{"type":"reply","turn":1,"reply":{"type":"reply","parts":[{"type":"call","id":"call_6_0","name":"replace_file","raw":"{\"file_path\":\"AGENTS.md\",\"content\":\"Write long lines.\\n\"}"}],"finish":"calls","finishDetail":"tool_calls","usage":{"inputTokens":100,"outputTokens":10,"cacheReadTokens":0,"cacheWriteTokens":0}},"durationMs":4,"at":6}');
insert into events values ('8bf9ad626359', 2, 'call_started', '{"type":"call_started","turn":1,"call":{"id":"call_6_0","name":"replace_file","arguments":{"file_path":"AGENTS.md","content":"Write long lines.\n"}},"at":7}');
insert into events values ('8bf9ad626359', 3, 'call_finished', '{"type":"call_finished","turn":1,"result":{"id":"call_6_0","name":"replace_file","content":"Replaced AGENTS.md (18 bytes).","isError":false,"durationMs":8},"at":16}');
insert into events values ('8bf9ad626359', 4, 'request', '{"type":"request","turn":2,"plan":{"purpose":{"kind":"work"},"choice":"auto","maxTokens":8192,"adaptations":[],"delayMs":0},"at":17}');
insert into events values ('8bf9ad626359', 5, 'reply', '{"type":"reply","turn":2,"reply":{"type":"reply","parts":[{"type":"call","id":"call_7_0","name":"run_command","raw":"{\"command\":\"echo ran >> interrupted.txt && rm old.txt\"}"}],"finish":"calls","finishDetail":"tool_calls","usage":{"inputTokens":100,"outputTokens":10,"cacheReadTokens":0,"cacheWriteTokens":0}},"durationMs":4,"at":21}');
insert into events values ('8bf9ad626359', 6, 'call_started', '{"type":"call_started","turn":2,"call":{"id":"call_7_0","name":"run_command","arguments":{"command":"echo ran >> interrupted.txt && rm old.txt"}},"at":22}');
insert into events values ('8bf9ad626359', 7, 'call_finished', '{"type":"call_finished","turn":2,"result":{"id":"call_7_0","name":"run_command","content":"exit code 0\n","isError":false,"durationMs":7},"at":29}');
insert into checkpoints values ('53f89ec4f075', 0, '{"type":"step","version":1,"state":{"usage":{"turns":0,"requests":0,"inputTokens":0,"outputTokens":0,"cacheReadTokens":0,"cacheWriteTokens":0},"elapsedMs":0,"purpose":{"kind":"work"},"maxTokens":8192,"contextTokens":0,"adaptations":[],"spent":{},"open":[],"owed":[],"calls":[],"held":[],"objections":[],"cycles":{"recent":[],"streaks":[]},"lastProgressMs":0,"templateShown":false},"next":{"type":"request","plan":{"purpose":{"kind":"work"},"choice":"auto","maxTokens":8192,"adaptations":[],"delayMs":0}},"replaces":true,"messages":[{"role":"user","text":"outage"}],"recoveries":[]}');
insert into checkpoints values ('53f89ec4f075', 1, '{"type":"step","version":1,"state":{"usage":{"turns":1,"requests":1,"inputTokens":100,"outputTokens":10,"cacheReadTokens":0,"cacheWriteTokens":0},"elapsedMs":9,"purpose":{"kind":"work"},"maxTokens":8192,"contextTokens":110,"adaptations":[],"spent":{},"open":[],"owed":[],"calls":[{"id":"call_3_0","name":"run_command","arguments":{"command":"echo ran >> outage.txt"},"readOnly":false,"polling":false}],"held":[],"objections":[],"cycles":{"recent":[],"streaks":[]},"lastProgressMs":0,"templateShown":false,"acceptedTokens":8192},"next":{"type":"run_calls","calls":[{"id":"call_3_0","name":"run_command","arguments":{"command":"echo ran >> outage.txt"},"readOnly":false,"polling":false}]},"replaces":false,"messages":[{"role":"assistant","parts":[{"type":"call","id":"call_3_0","name":"run_command","arguments":{"command":"echo ran >> outage.txt"}}]}],"recoveries":[]}');
insert into checkpoints values ('53f89ec4f075', 2, '{"type":"call_started","id":"call_3_0"}');
insert into checkpoints values ('53f89ec4f075', 3, '{"type":"call_finished","result":{"id":"call_3_0","name":"run_command","content":"exit code 0\n","isError":false,"durationMs":6}}');
insert into checkpoints values ('53f89ec4f075', 4, '{"type":"step","version":1,"state":{"usage":{"turns":1,"requests":1,"inputTokens":100,"outputTokens":10,"cacheReadTokens":0,"cacheWriteTokens":0},"elapsedMs":17,"purpose":{"kind":"work"},"maxTokens":8192,"contextTokens":110,"adaptations":[],"spent":{},"open":[],"owed":[],"calls":[],"held":[],"objections":[],"cycles":{"recent":[{"signature":"2389277562.774119048","tools":["run_command"],"waiting":false}],"streaks":[]},"lastProgressMs":17,"templateShown":false,"acceptedTokens":8192},"next":{"type":"request","plan":{"purpose":{"kind":"work"},"choice":"auto","maxTokens":8192,"adaptations":[],"delayMs":0}},"replaces":false,"messages":[{"role":"tool","results":[{"id":"call_3_0","name":"run_command","content":"exit code 0\n","isError":false}]}],"recoveries":[]}');
insert into checkpoints values ('53f89ec4f075', 5, '{"type":"step","version":1,"state":{"usage":{"turns":1,"requests":2,"inputTokens":100,"outputTokens":10,"cacheReadTokens":0,"cacheWriteTokens":0},"elapsedMs":23,"purpose":{"kind":"work"},"maxTokens":8192,"contextTokens":110,"adaptations":[],"spent":{"provider_transient":{"class":"provider_transient","count":1}},"open":[{"budget":"provider_transient","error":{"kind":"transient","message":"HTTP 503: Down","class":"provider_transient","turn":1,"count":1},"tried":[{"class":"provider_transient","remedy":"back_off","message":"HTTP 503: Down","turn":1}]}],"owed":[],"calls":[],"held":[],"objections":[],"cycles":{"recent":[{"signature":"2389277562.774119048","tools":["run_command"],"waiting":false}],"streaks":[]},"lastProgressMs":17,"templateShown":false,"acceptedTokens":8192},"next":{"type":"request","plan":{"purpose":{"kind":"work"},"choice":"auto","maxTokens":8192,"adaptations":[],"delayMs":0}},"replaces":false,"messages":[],"recoveries":[]}');
insert into checkpoints values ('53f89ec4f075', 6, '{"type":"step","version":1,"state":{"usage":{"turns":1,"requests":3,"inputTokens":100,"outputTokens":10,"cacheReadTokens":0,"cacheWriteTokens":0},"elapsedMs":34,"purpose":{"kind":"work"},"maxTokens":8192,"contextTokens":110,"adaptations":[],"spent":{"provider_transient":{"class":"provider_transient","count":2}},"open":[{"budget":"provider_transient","error":{"kind":"transient","message":"HTTP 503: Down","class":"provider_transient","turn":1,"count":2},"tried":[{"class":"provider_transient","remedy":"back_off","message":"HTTP 503: Down","turn":1}]}],"owed":[],"calls":[],"held":[],"objections":[],"cycles":{"recent":[{"signature":"2389277562.774119048","tools":["run_command"],"waiting":false}],"streaks":[]},"lastProgressMs":17,"templateShown":false,"acceptedTokens":8192,"ending":{"status":"failed","errors":[{"kind":"transient","message":"HTTP 503: Down","class":"provider_transient","turn":1,"count":2}]}},"next":{"type":"finish","ending":{"status":"failed","errors":[{"kind":"transient","message":"HTTP 503: Down","class":"provider_transient","turn":1,"count":2}]}},"replaces":false,"messages":[],"recoveries":[]}');
insert into checkpoints values ('8bf9ad626359', 0, '{"type":"step","version":1,"state":{"usage":{"turns":0,"requests":0,"inputTokens":0,"outputTokens":0,"cacheReadTokens":0,"cacheWriteTokens":0},"elapsedMs":0,"purpose":{"kind":"work"},"maxTokens":8192,"contextTokens":0,"adaptations":[],"spent":{},"open":[],"owed":[],"calls":[],"held":[],"objections":[],"cycles":{"recent":[],"streaks":[]},"lastProgressMs":0,"templateShown":false},"next":{"type":"request","plan":{"purpose":{"kind":"work"},"choice":"auto","maxTokens":8192,"adaptations":[],"delayMs":0}},"replaces":true,"messages":[{"role":"user","text":"interrupted"}],"recoveries":[]}');
insert into checkpoints values ('8bf9ad626359', 1, '{"type":"step","version":1,"state":{"usage":{"turns":1,"requests":1,"inputTokens":100,"outputTokens":10,"cacheReadTokens":0,"cacheWriteTokens":0},"elapsedMs":6,"purpose":{"kind":"work"},"maxTokens":8192,"contextTokens":110,"adaptations":[],"spent":{},"open":[],"owed":[],"calls":[{"id":"call_6_0","name":"replace_file","arguments":{"file_path":"AGENTS.md","content":"Write long lines.\n"},"readOnly":false,"polling":false}],"held":[],"objections":[],"cycles":{"recent":[],"streaks":[]},"lastProgressMs":0,"templateShown":false,"acceptedTokens":8192},"next":{"type":"run_calls","calls":[{"id":"call_6_0","name":"replace_file","arguments":{"file_path":"AGENTS.md","content":"Write long lines.\n"},"readOnly":false,"polling":false}]},"replaces":false,"messages":[{"role":"assistant","parts":[{"type":"call","id":"call_6_0","name":"replace_file","arguments":{"file_path":"AGENTS.md","content":"Write long lines.\n"}}]}],"recoveries":[]}');
insert into checkpoints values ('8bf9ad626359', 2, '{"type":"call_started","id":"call_6_0"}');
insert into checkpoints values ('8bf9ad626359', 3, '{"type":"call_finished","result":{"id":"call_6_0","name":"replace_file","content":"Replaced AGENTS.md (18 bytes).","isError":false,"durationMs":8}}');
insert into checkpoints values ('8bf9ad626359', 4, '{"type":"step","version":1,"state":{"usage":{"turns":1,"requests":1,"inputTokens":100,"outputTokens":10,"cacheReadTokens":0,"cacheWriteTokens":0},"elapsedMs":17,"purpose":{"kind":"work"},"maxTokens":8192,"contextTokens":110,"adaptations":[],"spent":{},"open":[],"owed":[],"calls":[],"held":[],"objections":[],"cycles":{"recent":[{"signature":"4194956396.2342340331","tools":["replace_file"],"waiting":false}],"streaks":[]},"lastProgressMs":17,"templateShown":false,"acceptedTokens":8192},"next":{"type":"request","plan":{"purpose":{"kind":"work"},"choice":"auto","maxTokens":8192,"adaptations":[],"delayMs":0}},"replaces":false,"messages":[{"role":"tool","results":[{"id":"call_6_0","name":"replace_file","content":"Replaced AGENTS.md (18 bytes).","isError":false}]}],"recoveries":[]}');
insert into checkpoints values ('8bf9ad626359', 5, '{"type":"step","version":1,"state":{"usage":{"turns":2,"requests":2,"inputTokens":200,"outputTokens":20,"cacheReadTokens":0,"cacheWriteTokens":0},"elapsedMs":21,"purpose":{"kind":"work"},"maxTokens":8192,"contextTokens":110,"adaptations":[],"spent":{},"open":[],"owed":[],"calls":[{"id":"call_7_0","name":"run_command","arguments":{"command":"echo ran >> interrupted.txt && rm old.txt"},"readOnly":false,"polling":false}],"held":[],"objections":[],"cycles":{"recent":[{"signature":"4194956396.2342340331","tools":["replace_file"],"waiting":false}],"streaks":[]},"lastProgressMs":17,"templateShown":false,"acceptedTokens":8192},"next":{"type":"run_calls","calls":[{"id":"call_7_0","name":"run_command","arguments":{"command":"echo ran >> interrupted.txt && rm old.txt"},"readOnly":false,"polling":false}]},"replaces":false,"messages":[{"role":"assistant","parts":[{"type":"call","id":"call_7_0","name":"run_command","arguments":{"command":"echo ran >> interrupted.txt && rm old.txt"}}]}],"recoveries":[]}');
insert into checkpoints values ('8bf9ad626359', 6, '{"type":"call_started","id":"call_7_0"}');
insert into checkpoints values ('8bf9ad626359', 7, '{"type":"call_finished","result":{"id":"call_7_0","name":"run_command","content":"exit code 0\n","isError":false,"durationMs":7}}');
insert into checkpoints values ('8bf9ad626359', 8, '{"type":"step","version":1,"state":{"usage":{"turns":2,"requests":2,"inputTokens":200,"outputTokens":20,"cacheReadTokens":0,"cacheWriteTokens":0},"elapsedMs":30,"purpose":{"kind":"work"},"maxTokens":8192,"contextTokens":110,"adaptations":[],"spent":{},"open":[],"owed":[],"calls":[],"held":[],"objections":[],"cycles":{"recent":[{"signature":"164548666.774119048","tools":["run_command"],"waiting":false},{"signature":"4194956396.2342340331","tools":["replace_file"],"waiting":false}],"streaks":[0]},"lastProgressMs":30,"templateShown":false,"acceptedTokens":8192},"next":{"type":"request","plan":{"purpose":{"kind":"work"},"choice":"auto","maxTokens":8192,"adaptations":[],"delayMs":0}},"replaces":false,"messages":[{"role":"tool","results":[{"id":"call_7_0","name":"run_command","content":"exit code 0\n","isError":false}]}],"recoveries":[]}');
insert into batches values ('f29a914d8018', 1735689603203, '{"parallel":1,"retries":0,"pauses":true,"limits":{},"version":1}', null, null, 0, 550, 0);
insert into jobs values ('8f3b515af1d8', 'f29a914d8018', 1735689603203, 0, 'coding', 'finished', 'finished: finished', null, null, null, 'succeeded', 0, 1735689603203, 0, 1735689603487, '8f3b515af1d8', 1, 0, 0, null, null, null, 0, 220, 0, 0);
insert into jobs values ('b48f0cec90cd', 'f29a914d8018', 1735689603203, 1, 'merge', 'finished', 'finished into next', '8f3b515af1d8', '["{{root}}/repo","next"]', null, 'succeeded', 0, 1735689603488, 0, 1735689603626, 'b48f0cec90cd', 1, 0, 0, null, null, null, 0, 0, 0, 0);
insert into jobs values ('53f89ec4f075', 'f29a914d8018', 1735689603203, 2, 'coding', 'outage', 'outage: outage', null, null, null, 'failed', 0, 1735689603203, 0, 1735689603756, '53f89ec4f075', 1, 0, 0, null, null, null, 0, 110, 0, 1);
insert into jobs values ('f7a07dfc4133', 'f29a914d8018', 1735689603203, 3, 'merge', 'outage', 'outage into next', '53f89ec4f075', '["{{root}}/repo","next"]', null, 'blocked', 1, 1735689603203, 0, 1735689603757, 'f7a07dfc4133', 0, 0, 0, null, null, null, 0, 0, 0, 0);
insert into jobs values ('8bf9ad626359', 'f29a914d8018', 1735689603203, 4, 'coding', 'interrupted', 'interrupted: interrupted', null, null, null, 'running', 0, 1735689603203, 0, null, '8bf9ad626359', 1, 0, 0, '9bec121d-7a58-47e9-9f5c-9af65b0c7fab', '{"host":"{{host}}","space":"{{boot}}","pid":7201,"started":"159943"}', 1735689633762, 0, 220, 0, 0);
insert into jobs values ('f1f43d33e40f', 'f29a914d8018', 1735689603203, 5, 'merge', 'interrupted', 'interrupted into next', '8bf9ad626359', '["{{root}}/repo","next"]', null, 'queued', 1, 1735689603203, 0, null, 'f1f43d33e40f', 0, 0, 0, null, null, null, 0, 0, 0, 0);
insert into jobs values ('f3898b2738eb', 'f29a914d8018', 1735689603203, 6, 'coding', 'dependant', 'dependant: dependant', null, null, null, 'queued', 1, 1735689603203, 0, null, 'f3898b2738eb', 0, 0, 0, null, null, null, 0, 0, 0, 0);
insert into jobs values ('cf87bb647c6d', 'f29a914d8018', 1735689603203, 7, 'merge', 'dependant', 'dependant into next', 'f3898b2738eb', '["{{root}}/repo","next"]', null, 'queued', 1, 1735689603203, 0, null, 'cf87bb647c6d', 0, 0, 0, null, null, null, 0, 0, 0, 0);
insert into job_bodies values ('8f3b515af1d8', null, null, '{"status":"succeeded","errors":[],"recoveries":[],"usage":{"turns":2,"requests":2,"inputTokens":200,"outputTokens":20,"cacheReadTokens":0,"cacheWriteTokens":0},"details":{"commits":["64a79753df1f3d640c590035f903986caba6240b"],"branch":"unloop/finished-8f3b51","diffStat":"1 file changed, 1 insertion(+)"}}');
insert into job_bodies values ('b48f0cec90cd', null, null, '{"status":"succeeded","errors":[],"recoveries":[],"usage":{"turns":0,"requests":0,"inputTokens":0,"outputTokens":0,"cacheReadTokens":0,"cacheWriteTokens":0},"details":{"commits":["64a79753df1f3d640c590035f903986caba6240b"],"mergedInto":"next"}}');
insert into job_bodies values ('53f89ec4f075', '{"version":1,"model":{"model":"compatible:scripted","baseUrl":"{{origin}}/v1"},"workplace":{"source":{"location":"{{root}}/repo","head":"988452cacdf4c6dfecdd315e96149ac618a53cea","author":{"name":"unloop","email":"unloop@localhost"}},"setup":"echo built >> setup.txt","verify":["test -f setup.txt && test ! -f broken.txt"],"sandbox":{"mode":"off","allowHosts":[]},"limits":{"turns":250},"policy":{"provider_transient":{"budget":1,"firstDelayMs":0}}},"task":{"prompt":"outage"},"extras":{}}', '{"version":1,"commits":[],"system":"You are a software engineer working alone in a clone of a repository. Nobody can answer questions.\nUse the tools to read the code and to change it: describing a change does not make it. Change only what the task needs.\nDo not commit. When the work is done, reply with a short summary and no tool call.\n\nYour work is accepted only if this command then succeeds: test -f setup.txt && test ! -f broken.txt\n\nThe repository''s AGENTS.md says:\n\nWrite short lines."}', '{"status":"failed","errors":[{"kind":"transient","message":"HTTP 503: Down","class":"provider_transient","turn":1,"count":2}],"recoveries":[],"usage":{"turns":1,"requests":3,"inputTokens":100,"outputTokens":10,"cacheReadTokens":0,"cacheWriteTokens":0},"details":{"commits":["f8a32a426085df592abbd1fcb9a64637268b226a"],"branch":"unloop/outage-53f89e","diffStat":"1 file changed, 1 insertion(+)","workspace":"{{root}}/home/workspaces/53f89ec4f075/tree"}}');
insert into job_bodies values ('f7a07dfc4133', '{"version":1,"model":{"model":"compatible:scripted","baseUrl":"{{origin}}/v1"},"workplace":{"source":{"location":"{{root}}/repo","head":"988452cacdf4c6dfecdd315e96149ac618a53cea","author":{"name":"unloop","email":"unloop@localhost"}},"setup":"echo built >> setup.txt","verify":["test -f setup.txt && test ! -f broken.txt"],"sandbox":{"mode":"off","allowHosts":[]},"limits":{"turns":250},"policy":{"provider_transient":{"budget":1,"firstDelayMs":0}}},"merge":{"into":"next","prompt":"outage"}}', null, null);
insert into job_bodies values ('8bf9ad626359', '{"version":1,"model":{"model":"compatible:scripted","baseUrl":"{{origin}}/v1"},"workplace":{"source":{"location":"{{root}}/repo","head":"988452cacdf4c6dfecdd315e96149ac618a53cea","author":{"name":"unloop","email":"unloop@localhost"}},"setup":"echo built >> setup.txt","verify":["test -f setup.txt && test ! -f broken.txt"],"sandbox":{"mode":"off","allowHosts":[]},"limits":{"turns":250},"policy":{"provider_transient":{"budget":1,"firstDelayMs":0}}},"task":{"prompt":"interrupted"},"extras":{}}', '{"version":1,"commits":[],"system":"You are a software engineer working alone in a clone of a repository. Nobody can answer questions.\nUse the tools to read the code and to change it: describing a change does not make it. Change only what the task needs.\nDo not commit. When the work is done, reply with a short summary and no tool call.\n\nYour work is accepted only if this command then succeeds: test -f setup.txt && test ! -f broken.txt\n\nThe repository''s AGENTS.md says:\n\nWrite short lines."}', null);
insert into job_bodies values ('f1f43d33e40f', '{"version":1,"model":{"model":"compatible:scripted","baseUrl":"{{origin}}/v1"},"workplace":{"source":{"location":"{{root}}/repo","head":"988452cacdf4c6dfecdd315e96149ac618a53cea","author":{"name":"unloop","email":"unloop@localhost"}},"setup":"echo built >> setup.txt","verify":["test -f setup.txt && test ! -f broken.txt"],"sandbox":{"mode":"off","allowHosts":[]},"limits":{"turns":250},"policy":{"provider_transient":{"budget":1,"firstDelayMs":0}}},"merge":{"into":"next","prompt":"interrupted"}}', null, null);
insert into job_bodies values ('f3898b2738eb', '{"version":1,"model":{"model":"compatible:scripted","baseUrl":"{{origin}}/v1"},"workplace":{"source":{"location":"{{root}}/repo","head":"988452cacdf4c6dfecdd315e96149ac618a53cea","author":{"name":"unloop","email":"unloop@localhost"}},"setup":"echo built >> setup.txt","verify":["test -f setup.txt && test ! -f broken.txt"],"sandbox":{"mode":"off","allowHosts":[]},"limits":{"turns":250},"policy":{"provider_transient":{"budget":1,"firstDelayMs":0}}},"task":{"prompt":"dependant"},"extras":{}}', null, null);
insert into job_bodies values ('cf87bb647c6d', '{"version":1,"model":{"model":"compatible:scripted","baseUrl":"{{origin}}/v1"},"workplace":{"source":{"location":"{{root}}/repo","head":"988452cacdf4c6dfecdd315e96149ac618a53cea","author":{"name":"unloop","email":"unloop@localhost"}},"setup":"echo built >> setup.txt","verify":["test -f setup.txt && test ! -f broken.txt"],"sandbox":{"mode":"off","allowHosts":[]},"limits":{"turns":250},"policy":{"provider_transient":{"budget":1,"firstDelayMs":0}}},"merge":{"into":"next","prompt":"dependant"}}', null, null);
insert into job_needs values ('b48f0cec90cd', '8f3b515af1d8');
insert into job_needs values ('f7a07dfc4133', '53f89ec4f075');
insert into job_needs values ('f1f43d33e40f', '8bf9ad626359');
insert into job_needs values ('f3898b2738eb', 'f1f43d33e40f');
insert into job_needs values ('cf87bb647c6d', 'f3898b2738eb');
insert into failure_groups values ('v1-a212ed3a2bb9', 'provider_transient', 'provider', null, null, 'HTTP 503: Down', 2, 1735689603758, 1735689603758, 'open', 1735689603758, null);
insert into treatments values ('53f89ec4f075', 'provider_transient', 'back_off', 'coding', 'scripted', 1735689603758, 20089, 1, 0, 0, 0, null);
insert into treatments values ('53f89ec4f075', 'provider_transient', 'none', 'coding', 'scripted', 1735689603758, 20089, 1, 0, 0, 0, null);
insert into counters values ('["duration_bucket","coding","0.5"]', 1, 1735689603489);
insert into counters values ('["duration_sum","coding"]', 0.234, 1735689603489);
insert into counters values ('["runs","coding","succeeded"]', 1, 1735689603489);
insert into counters values ('["tokens","coding","input"]', 300, 1735689603489);
insert into counters values ('["tokens","coding","output"]', 30, 1735689603489);
insert into counters values ('["turns","coding"]', 3, 1735689603489);
insert into counters values ('["duration_bucket","merge","0.1"]', 1, 1735689603626);
insert into counters values ('["runs","merge","succeeded"]', 1, 1735689603626);
insert into counters values ('["budgets_exhausted","provider_transient"]', 1, 1735689603758);
insert into counters values ('["duration_bucket","coding","0.1"]', 1, 1735689603758);
insert into counters values ('["failures","provider_transient"]', 2, 1735689603758);
insert into counters values ('["first_causes","coding","provider_transient"]', 1, 1735689603758);
insert into counters values ('["runs","coding","failed"]', 1, 1735689603758);
