CREATE TABLE public.batches (
    id text NOT NULL,
    created_at double precision NOT NULL,
    settings text NOT NULL,
    pause text,
    deadline double precision,
    hold_until double precision NOT NULL,
    tokens double precision NOT NULL,
    cost double precision NOT NULL
);
CREATE TABLE public.checkpoints (
    run_id text NOT NULL,
    seq integer NOT NULL,
    data text NOT NULL
);
CREATE TABLE public.counters (
    series text NOT NULL,
    value double precision NOT NULL,
    first_seen double precision NOT NULL
);
CREATE TABLE public.events (
    run_id text NOT NULL,
    seq integer NOT NULL,
    type text NOT NULL,
    data text NOT NULL
);
CREATE TABLE public.failure_groups (
    fingerprint text NOT NULL,
    class text NOT NULL,
    source text NOT NULL,
    tool text,
    field text,
    message text NOT NULL,
    repeats integer NOT NULL,
    first_seen double precision NOT NULL,
    last_seen double precision NOT NULL,
    mark text NOT NULL,
    marked_at double precision NOT NULL,
    muted_until double precision
);
CREATE TABLE public.job_bodies (
    job_id text NOT NULL,
    payload text,
    notes text,
    result text
);
CREATE TABLE public.job_needs (
    job_id text NOT NULL,
    needs_id text NOT NULL
);
CREATE TABLE public.jobs (
    id text NOT NULL,
    batch_id text NOT NULL,
    created_at double precision NOT NULL,
    "position" integer NOT NULL,
    kind text NOT NULL,
    task text NOT NULL,
    label text,
    step_of text,
    lane text,
    machine text,
    state text NOT NULL,
    waiting integer NOT NULL,
    queued_at double precision NOT NULL,
    not_before double precision NOT NULL,
    ended_at double precision,
    run_id text NOT NULL,
    claims integer NOT NULL,
    retries integer NOT NULL,
    lost_leases integer NOT NULL,
    lease_token text,
    lease_owner text,
    lease_until double precision,
    cancel_requested integer NOT NULL,
    tokens double precision NOT NULL,
    cost double precision NOT NULL,
    errors integer NOT NULL,
    CONSTRAINT leased_while_running CHECK (((state = 'running'::text) = (lease_token IS NOT NULL))),
    CONSTRAINT no_success_with_errors CHECK (((state <> 'succeeded'::text) OR (errors = 0)))
);
CREATE TABLE public.migrations (
    name text NOT NULL
);
CREATE TABLE public.run_bodies (
    run_id text NOT NULL,
    request text,
    outcome text,
    details text
);
CREATE TABLE public.runs (
    id text NOT NULL,
    kind text NOT NULL,
    label text,
    provider text NOT NULL,
    model text NOT NULL,
    job_id text,
    status text NOT NULL,
    started_at double precision NOT NULL,
    ended_at double precision,
    duration_ms double precision,
    turns integer NOT NULL,
    input_tokens double precision NOT NULL,
    output_tokens double precision NOT NULL,
    cost double precision,
    recoveries integer NOT NULL,
    active_at double precision,
    ended_day integer,
    empty integer,
    fingerprint text
);
CREATE TABLE public.treatments (
    run_id text NOT NULL,
    class text NOT NULL,
    remedy text NOT NULL,
    kind text NOT NULL,
    model text NOT NULL,
    ended_at double precision NOT NULL,
    ended_day integer NOT NULL,
    tried integer NOT NULL,
    worked integer NOT NULL,
    turns integer NOT NULL,
    tokens double precision NOT NULL,
    cost double precision
);
INSERT INTO public.batches VALUES ('db483e4d1b1c', 1735689604740, '{"parallel":1,"retries":0,"pauses":true,"limits":{},"version":1}', NULL, NULL, 0, 550, 0);
INSERT INTO public.checkpoints VALUES ('a133fb17650d', 0, '{"type":"step","version":1,"state":{"usage":{"turns":0,"requests":0,"inputTokens":0,"outputTokens":0,"cacheReadTokens":0,"cacheWriteTokens":0},"elapsedMs":0,"purpose":{"kind":"work"},"maxTokens":8192,"contextTokens":0,"adaptations":[],"spent":{},"open":[],"owed":[],"calls":[],"held":[],"objections":[],"cycles":{"recent":[],"streaks":[]},"lastProgressMs":0,"templateShown":false},"next":{"type":"request","plan":{"purpose":{"kind":"work"},"choice":"auto","maxTokens":8192,"adaptations":[],"delayMs":0}},"replaces":true,"messages":[{"role":"user","text":"outage"}],"recoveries":[]}');
INSERT INTO public.checkpoints VALUES ('a133fb17650d', 1, '{"type":"step","version":1,"state":{"usage":{"turns":1,"requests":1,"inputTokens":100,"outputTokens":10,"cacheReadTokens":0,"cacheWriteTokens":0},"elapsedMs":15,"purpose":{"kind":"work"},"maxTokens":8192,"contextTokens":110,"adaptations":[],"spent":{},"open":[],"owed":[],"calls":[{"id":"call_3_0","name":"run_command","arguments":{"command":"echo ran >> outage.txt"},"readOnly":false,"polling":false}],"held":[],"objections":[],"cycles":{"recent":[],"streaks":[]},"lastProgressMs":0,"templateShown":false,"acceptedTokens":8192},"next":{"type":"run_calls","calls":[{"id":"call_3_0","name":"run_command","arguments":{"command":"echo ran >> outage.txt"},"readOnly":false,"polling":false}]},"replaces":false,"messages":[{"role":"assistant","parts":[{"type":"call","id":"call_3_0","name":"run_command","arguments":{"command":"echo ran >> outage.txt"}}]}],"recoveries":[]}');
INSERT INTO public.checkpoints VALUES ('a133fb17650d', 2, '{"type":"call_started","id":"call_3_0"}');
INSERT INTO public.checkpoints VALUES ('a133fb17650d', 3, '{"type":"call_finished","result":{"id":"call_3_0","name":"run_command","content":"exit code 0\n","isError":false,"durationMs":7}}');
INSERT INTO public.checkpoints VALUES ('a133fb17650d', 4, '{"type":"step","version":1,"state":{"usage":{"turns":1,"requests":1,"inputTokens":100,"outputTokens":10,"cacheReadTokens":0,"cacheWriteTokens":0},"elapsedMs":56,"purpose":{"kind":"work"},"maxTokens":8192,"contextTokens":110,"adaptations":[],"spent":{},"open":[],"owed":[],"calls":[],"held":[],"objections":[],"cycles":{"recent":[{"signature":"2389277562.774119048","tools":["run_command"],"waiting":false}],"streaks":[]},"lastProgressMs":56,"templateShown":false,"acceptedTokens":8192},"next":{"type":"request","plan":{"purpose":{"kind":"work"},"choice":"auto","maxTokens":8192,"adaptations":[],"delayMs":0}},"replaces":false,"messages":[{"role":"tool","results":[{"id":"call_3_0","name":"run_command","content":"exit code 0\n","isError":false}]}],"recoveries":[]}');
INSERT INTO public.checkpoints VALUES ('a133fb17650d', 5, '{"type":"step","version":1,"state":{"usage":{"turns":1,"requests":2,"inputTokens":100,"outputTokens":10,"cacheReadTokens":0,"cacheWriteTokens":0},"elapsedMs":64,"purpose":{"kind":"work"},"maxTokens":8192,"contextTokens":110,"adaptations":[],"spent":{"provider_transient":{"class":"provider_transient","count":1}},"open":[{"budget":"provider_transient","error":{"kind":"transient","message":"HTTP 503: Down","class":"provider_transient","turn":1,"count":1},"tried":[{"class":"provider_transient","remedy":"back_off","message":"HTTP 503: Down","turn":1}]}],"owed":[],"calls":[],"held":[],"objections":[],"cycles":{"recent":[{"signature":"2389277562.774119048","tools":["run_command"],"waiting":false}],"streaks":[]},"lastProgressMs":56,"templateShown":false,"acceptedTokens":8192},"next":{"type":"request","plan":{"purpose":{"kind":"work"},"choice":"auto","maxTokens":8192,"adaptations":[],"delayMs":0}},"replaces":false,"messages":[],"recoveries":[]}');
INSERT INTO public.checkpoints VALUES ('a133fb17650d', 6, '{"type":"step","version":1,"state":{"usage":{"turns":1,"requests":3,"inputTokens":100,"outputTokens":10,"cacheReadTokens":0,"cacheWriteTokens":0},"elapsedMs":77,"purpose":{"kind":"work"},"maxTokens":8192,"contextTokens":110,"adaptations":[],"spent":{"provider_transient":{"class":"provider_transient","count":2}},"open":[{"budget":"provider_transient","error":{"kind":"transient","message":"HTTP 503: Down","class":"provider_transient","turn":1,"count":2},"tried":[{"class":"provider_transient","remedy":"back_off","message":"HTTP 503: Down","turn":1}]}],"owed":[],"calls":[],"held":[],"objections":[],"cycles":{"recent":[{"signature":"2389277562.774119048","tools":["run_command"],"waiting":false}],"streaks":[]},"lastProgressMs":56,"templateShown":false,"acceptedTokens":8192,"ending":{"status":"failed","errors":[{"kind":"transient","message":"HTTP 503: Down","class":"provider_transient","turn":1,"count":2}]}},"next":{"type":"finish","ending":{"status":"failed","errors":[{"kind":"transient","message":"HTTP 503: Down","class":"provider_transient","turn":1,"count":2}]}},"replaces":false,"messages":[],"recoveries":[]}');
INSERT INTO public.checkpoints VALUES ('cdc24fd6b119', 0, '{"type":"step","version":1,"state":{"usage":{"turns":0,"requests":0,"inputTokens":0,"outputTokens":0,"cacheReadTokens":0,"cacheWriteTokens":0},"elapsedMs":0,"purpose":{"kind":"work"},"maxTokens":8192,"contextTokens":0,"adaptations":[],"spent":{},"open":[],"owed":[],"calls":[],"held":[],"objections":[],"cycles":{"recent":[],"streaks":[]},"lastProgressMs":0,"templateShown":false},"next":{"type":"request","plan":{"purpose":{"kind":"work"},"choice":"auto","maxTokens":8192,"adaptations":[],"delayMs":0}},"replaces":true,"messages":[{"role":"user","text":"interrupted"}],"recoveries":[]}');
INSERT INTO public.checkpoints VALUES ('cdc24fd6b119', 1, '{"type":"step","version":1,"state":{"usage":{"turns":1,"requests":1,"inputTokens":100,"outputTokens":10,"cacheReadTokens":0,"cacheWriteTokens":0},"elapsedMs":21,"purpose":{"kind":"work"},"maxTokens":8192,"contextTokens":110,"adaptations":[],"spent":{},"open":[],"owed":[],"calls":[{"id":"call_6_0","name":"replace_file","arguments":{"file_path":"AGENTS.md","content":"Write long lines.\n"},"readOnly":false,"polling":false}],"held":[],"objections":[],"cycles":{"recent":[],"streaks":[]},"lastProgressMs":0,"templateShown":false,"acceptedTokens":8192},"next":{"type":"run_calls","calls":[{"id":"call_6_0","name":"replace_file","arguments":{"file_path":"AGENTS.md","content":"Write long lines.\n"},"readOnly":false,"polling":false}]},"replaces":false,"messages":[{"role":"assistant","parts":[{"type":"call","id":"call_6_0","name":"replace_file","arguments":{"file_path":"AGENTS.md","content":"Write long lines.\n"}}]}],"recoveries":[]}');
INSERT INTO public.checkpoints VALUES ('cdc24fd6b119', 2, '{"type":"call_started","id":"call_6_0"}');
INSERT INTO public.checkpoints VALUES ('cdc24fd6b119', 3, '{"type":"call_finished","result":{"id":"call_6_0","name":"replace_file","content":"Replaced AGENTS.md (18 bytes).","isError":false,"durationMs":2}}');
INSERT INTO public.checkpoints VALUES ('cdc24fd6b119', 4, '{"type":"step","version":1,"state":{"usage":{"turns":1,"requests":1,"inputTokens":100,"outputTokens":10,"cacheReadTokens":0,"cacheWriteTokens":0},"elapsedMs":47,"purpose":{"kind":"work"},"maxTokens":8192,"contextTokens":110,"adaptations":[],"spent":{},"open":[],"owed":[],"calls":[],"held":[],"objections":[],"cycles":{"recent":[{"signature":"4194956396.2342340331","tools":["replace_file"],"waiting":false}],"streaks":[]},"lastProgressMs":47,"templateShown":false,"acceptedTokens":8192},"next":{"type":"request","plan":{"purpose":{"kind":"work"},"choice":"auto","maxTokens":8192,"adaptations":[],"delayMs":0}},"replaces":false,"messages":[{"role":"tool","results":[{"id":"call_6_0","name":"replace_file","content":"Replaced AGENTS.md (18 bytes).","isError":false}]}],"recoveries":[]}');
INSERT INTO public.checkpoints VALUES ('cdc24fd6b119', 5, '{"type":"step","version":1,"state":{"usage":{"turns":2,"requests":2,"inputTokens":200,"outputTokens":20,"cacheReadTokens":0,"cacheWriteTokens":0},"elapsedMs":52,"purpose":{"kind":"work"},"maxTokens":8192,"contextTokens":110,"adaptations":[],"spent":{},"open":[],"owed":[],"calls":[{"id":"call_7_0","name":"run_command","arguments":{"command":"echo ran >> interrupted.txt && rm old.txt"},"readOnly":false,"polling":false}],"held":[],"objections":[],"cycles":{"recent":[{"signature":"4194956396.2342340331","tools":["replace_file"],"waiting":false}],"streaks":[]},"lastProgressMs":47,"templateShown":false,"acceptedTokens":8192},"next":{"type":"run_calls","calls":[{"id":"call_7_0","name":"run_command","arguments":{"command":"echo ran >> interrupted.txt && rm old.txt"},"readOnly":false,"polling":false}]},"replaces":false,"messages":[{"role":"assistant","parts":[{"type":"call","id":"call_7_0","name":"run_command","arguments":{"command":"echo ran >> interrupted.txt && rm old.txt"}}]}],"recoveries":[]}');
INSERT INTO public.checkpoints VALUES ('cdc24fd6b119', 6, '{"type":"call_started","id":"call_7_0"}');
INSERT INTO public.checkpoints VALUES ('cdc24fd6b119', 7, '{"type":"call_finished","result":{"id":"call_7_0","name":"run_command","content":"exit code 0\n","isError":false,"durationMs":7}}');
INSERT INTO public.checkpoints VALUES ('cdc24fd6b119', 8, '{"type":"step","version":1,"state":{"usage":{"turns":2,"requests":2,"inputTokens":200,"outputTokens":20,"cacheReadTokens":0,"cacheWriteTokens":0},"elapsedMs":95,"purpose":{"kind":"work"},"maxTokens":8192,"contextTokens":110,"adaptations":[],"spent":{},"open":[],"owed":[],"calls":[],"held":[],"objections":[],"cycles":{"recent":[{"signature":"164548666.774119048","tools":["run_command"],"waiting":false},{"signature":"4194956396.2342340331","tools":["replace_file"],"waiting":false}],"streaks":[0]},"lastProgressMs":95,"templateShown":false,"acceptedTokens":8192},"next":{"type":"request","plan":{"purpose":{"kind":"work"},"choice":"auto","maxTokens":8192,"adaptations":[],"delayMs":0}},"replaces":false,"messages":[{"role":"tool","results":[{"id":"call_7_0","name":"run_command","content":"exit code 0\n","isError":false}]}],"recoveries":[]}');
INSERT INTO public.counters VALUES ('["duration_bucket","coding","0.5"]', 1, 1735689605370);
INSERT INTO public.counters VALUES ('["runs","coding","succeeded"]', 1, 1735689605370);
INSERT INTO public.counters VALUES ('["duration_bucket","merge","0.1"]', 1, 1735689605537);
INSERT INTO public.counters VALUES ('["runs","merge","succeeded"]', 1, 1735689605537);
INSERT INTO public.counters VALUES ('["budgets_exhausted","provider_transient"]', 1, 1735689605733);
INSERT INTO public.counters VALUES ('["duration_bucket","coding","0.1"]', 1, 1735689605733);
INSERT INTO public.counters VALUES ('["duration_sum","coding"]', 0.297, 1735689605370);
INSERT INTO public.counters VALUES ('["failures","provider_transient"]', 2, 1735689605733);
INSERT INTO public.counters VALUES ('["first_causes","coding","provider_transient"]', 1, 1735689605733);
INSERT INTO public.counters VALUES ('["runs","coding","failed"]', 1, 1735689605733);
INSERT INTO public.counters VALUES ('["runs","coding","cancelled"]', 1, 1735689605898);
INSERT INTO public.counters VALUES ('["tokens","coding","input"]', 500, 1735689605370);
INSERT INTO public.counters VALUES ('["tokens","coding","output"]', 50, 1735689605370);
INSERT INTO public.counters VALUES ('["turns","coding"]', 5, 1735689605370);
INSERT INTO public.events VALUES ('d1f30fb7f166', 0, 'request', '{"type":"request","turn":1,"plan":{"purpose":{"kind":"work"},"choice":"auto","maxTokens":8192,"adaptations":[],"delayMs":0},"at":11}');
INSERT INTO public.events VALUES ('d1f30fb7f166', 1, 'reply', '{"type":"reply","turn":1,"reply":{"type":"reply","parts":[{"type":"call","id":"call_1_0","name":"replace_file","raw":"{\"file_path\":\"finished.txt\",\"content\":\"finished\\n\"}"}],"finish":"calls","finishDetail":"tool_calls","usage":{"inputTokens":100,"outputTokens":10,"cacheReadTokens":0,"cacheWriteTokens":0}},"durationMs":113,"at":124}');
INSERT INTO public.events VALUES ('d1f30fb7f166', 2, 'call_started', '{"type":"call_started","turn":1,"call":{"id":"call_1_0","name":"replace_file","arguments":{"file_path":"finished.txt","content":"finished\n"}},"at":133}');
INSERT INTO public.events VALUES ('d1f30fb7f166', 3, 'call_finished', '{"type":"call_finished","turn":1,"result":{"id":"call_1_0","name":"replace_file","content":"Created finished.txt (9 bytes).","isError":false,"durationMs":2},"at":137}');
INSERT INTO public.events VALUES ('d1f30fb7f166', 4, 'request', '{"type":"request","turn":2,"plan":{"purpose":{"kind":"work"},"choice":"auto","maxTokens":8192,"adaptations":[],"delayMs":0},"at":164}');
INSERT INTO public.events VALUES ('d1f30fb7f166', 5, 'reply', '{"type":"reply","turn":2,"reply":{"type":"reply","parts":[{"type":"text","text":"Done."}],"finish":"stop","finishDetail":"stop","usage":{"inputTokens":100,"outputTokens":10,"cacheReadTokens":0,"cacheWriteTokens":0}},"durationMs":6,"at":170}');
INSERT INTO public.events VALUES ('d1f30fb7f166', 6, 'checked', '{"type":"checked","turn":2,"at":212}');
INSERT INTO public.events VALUES ('a133fb17650d', 0, 'request', '{"type":"request","turn":1,"plan":{"purpose":{"kind":"work"},"choice":"auto","maxTokens":8192,"adaptations":[],"delayMs":0},"at":7}');
INSERT INTO public.events VALUES ('a133fb17650d', 1, 'reply', '{"type":"reply","turn":1,"reply":{"type":"reply","parts":[{"type":"call","id":"call_3_0","name":"run_command","raw":"{\"command\":\"echo ran >> outage.txt\"}"}],"finish":"calls","finishDetail":"tool_calls","usage":{"inputTokens":100,"outputTokens":10,"cacheReadTokens":0,"cacheWriteTokens":0}},"durationMs":7,"at":14}');
INSERT INTO public.events VALUES ('a133fb17650d', 2, 'call_started', '{"type":"call_started","turn":1,"call":{"id":"call_3_0","name":"run_command","arguments":{"command":"echo ran >> outage.txt"}},"at":21}');
INSERT INTO public.events VALUES ('a133fb17650d', 3, 'call_finished', '{"type":"call_finished","turn":1,"result":{"id":"call_3_0","name":"run_command","content":"exit code 0\n","isError":false,"durationMs":7},"at":30}');
INSERT INTO public.events VALUES ('a133fb17650d', 4, 'request', '{"type":"request","turn":2,"plan":{"purpose":{"kind":"work"},"choice":"auto","maxTokens":8192,"adaptations":[],"delayMs":0},"at":59}');
INSERT INTO public.events VALUES ('a133fb17650d', 5, 'fault', '{"type":"fault","turn":2,"fault":{"type":"fault","kind":"transient","message":"HTTP 503: Down","status":503},"durationMs":5,"at":64}');
INSERT INTO public.events VALUES ('a133fb17650d', 6, 'failure', '{"type":"failure","turn":1,"failure":{"kind":"transient","message":"HTTP 503: Down","class":"provider_transient"},"remedy":"back_off","remaining":0,"at":65}');
INSERT INTO public.events VALUES ('a133fb17650d', 7, 'request', '{"type":"request","turn":2,"plan":{"purpose":{"kind":"work"},"choice":"auto","maxTokens":8192,"adaptations":[],"delayMs":0},"at":71}');
INSERT INTO public.events VALUES ('a133fb17650d', 8, 'fault', '{"type":"fault","turn":2,"fault":{"type":"fault","kind":"transient","message":"HTTP 503: Down","status":503},"durationMs":6,"at":77}');
INSERT INTO public.events VALUES ('a133fb17650d', 9, 'failure', '{"type":"failure","turn":1,"failure":{"kind":"transient","message":"HTTP 503: Down","class":"provider_transient"},"remaining":0,"at":77}');
INSERT INTO public.events VALUES ('cdc24fd6b119', 0, 'request', '{"type":"request","turn":1,"plan":{"purpose":{"kind":"work"},"choice":"auto","maxTokens":8192,"adaptations":[],"delayMs":0},"at":5}');
INSERT INTO public.events VALUES ('cdc24fd6b119', 1, 'reply', '{"type":"reply","turn":1,"reply":{"type":"reply","parts":[{"type":"call","id":"call_6_0","name":"replace_file","raw":"{\"file_path\":\"AGENTS.md\",\"content\":\"Write long lines.\\n\"}"}],"finish":"calls","finishDetail":"tool_calls","usage":{"inputTokens":100,"outputTokens":10,"cacheReadTokens":0,"cacheWriteTokens":0}},"durationMs":16,"at":21}');
INSERT INTO public.events VALUES ('cdc24fd6b119', 2, 'call_started', '{"type":"call_started","turn":1,"call":{"id":"call_6_0","name":"replace_file","arguments":{"file_path":"AGENTS.md","content":"Write long lines.\n"}},"at":24}');
INSERT INTO public.events VALUES ('cdc24fd6b119', 3, 'call_finished', '{"type":"call_finished","turn":1,"result":{"id":"call_6_0","name":"replace_file","content":"Replaced AGENTS.md (18 bytes).","isError":false,"durationMs":2},"at":28}');
INSERT INTO public.events VALUES ('cdc24fd6b119', 4, 'request', '{"type":"request","turn":2,"plan":{"purpose":{"kind":"work"},"choice":"auto","maxTokens":8192,"adaptations":[],"delayMs":0},"at":49}');
INSERT INTO public.events VALUES ('cdc24fd6b119', 5, 'reply', '{"type":"reply","turn":2,"reply":{"type":"reply","parts":[{"type":"call","id":"call_7_0","name":"run_command","raw":"{\"command\":\"echo ran >> interrupted.txt && rm old.txt\"}"}],"finish":"calls","finishDetail":"tool_calls","usage":{"inputTokens":100,"outputTokens":10,"cacheReadTokens":0,"cacheWriteTokens":0}},"durationMs":3,"at":52}');
INSERT INTO public.events VALUES ('cdc24fd6b119', 6, 'call_started', '{"type":"call_started","turn":2,"call":{"id":"call_7_0","name":"run_command","arguments":{"command":"echo ran >> interrupted.txt && rm old.txt"}},"at":63}');
INSERT INTO public.events VALUES ('cdc24fd6b119', 7, 'call_finished', '{"type":"call_finished","turn":2,"result":{"id":"call_7_0","name":"run_command","content":"exit code 0\n","isError":false,"durationMs":7},"at":72}');
INSERT INTO public.events VALUES ('cdc24fd6b119', 8, 'request', '{"type":"request","turn":3,"plan":{"purpose":{"kind":"work"},"choice":"auto","maxTokens":8192,"adaptations":[],"delayMs":0},"at":97}');
INSERT INTO public.failure_groups VALUES ('v1-a212ed3a2bb9', 'provider_transient', 'provider', NULL, NULL, 'HTTP 503: Down', 2, 1735689605733, 1735689605733, 'open', 1735689605733, NULL);
INSERT INTO public.job_bodies VALUES ('6b1a3cdd36be', '{"version":1,"model":{"model":"compatible:scripted","baseUrl":"{{origin}}/v1"},"workplace":{"source":{"location":"{{root}}/repo","head":"16467aea724534d8ea397feaa56f4a72e985747d","author":{"name":"unloop","email":"unloop@localhost"}},"setup":"echo built >> setup.txt","verify":["test -f setup.txt && test ! -f broken.txt"],"sandbox":{"mode":"off","allowHosts":[]},"limits":{"turns":250},"policy":{"provider_transient":{"budget":1,"firstDelayMs":0}}},"merge":{"into":"next","prompt":"outage"}}', NULL, NULL);
INSERT INTO public.job_bodies VALUES ('44d66df42ab0', '{"version":1,"model":{"model":"compatible:scripted","baseUrl":"{{origin}}/v1"},"workplace":{"source":{"location":"{{root}}/repo","head":"16467aea724534d8ea397feaa56f4a72e985747d","author":{"name":"unloop","email":"unloop@localhost"}},"setup":"echo built >> setup.txt","verify":["test -f setup.txt && test ! -f broken.txt"],"sandbox":{"mode":"off","allowHosts":[]},"limits":{"turns":250},"policy":{"provider_transient":{"budget":1,"firstDelayMs":0}}},"merge":{"into":"next","prompt":"interrupted"}}', NULL, NULL);
INSERT INTO public.job_bodies VALUES ('a5b8b848364d', '{"version":1,"model":{"model":"compatible:scripted","baseUrl":"{{origin}}/v1"},"workplace":{"source":{"location":"{{root}}/repo","head":"16467aea724534d8ea397feaa56f4a72e985747d","author":{"name":"unloop","email":"unloop@localhost"}},"setup":"echo built >> setup.txt","verify":["test -f setup.txt && test ! -f broken.txt"],"sandbox":{"mode":"off","allowHosts":[]},"limits":{"turns":250},"policy":{"provider_transient":{"budget":1,"firstDelayMs":0}}},"task":{"prompt":"dependant"},"extras":{}}', NULL, NULL);
INSERT INTO public.job_bodies VALUES ('c954ad28de00', '{"version":1,"model":{"model":"compatible:scripted","baseUrl":"{{origin}}/v1"},"workplace":{"source":{"location":"{{root}}/repo","head":"16467aea724534d8ea397feaa56f4a72e985747d","author":{"name":"unloop","email":"unloop@localhost"}},"setup":"echo built >> setup.txt","verify":["test -f setup.txt && test ! -f broken.txt"],"sandbox":{"mode":"off","allowHosts":[]},"limits":{"turns":250},"policy":{"provider_transient":{"budget":1,"firstDelayMs":0}}},"merge":{"into":"next","prompt":"dependant"}}', NULL, NULL);
INSERT INTO public.job_bodies VALUES ('d1f30fb7f166', NULL, NULL, '{"status":"succeeded","errors":[],"recoveries":[],"usage":{"turns":2,"requests":2,"inputTokens":200,"outputTokens":20,"cacheReadTokens":0,"cacheWriteTokens":0},"details":{"commits":["225b49ed29abe453bc2e9e4a99e4ae97b6db17c7"],"branch":"unloop/finished-d1f30f","diffStat":"1 file changed, 1 insertion(+)"}}');
INSERT INTO public.job_bodies VALUES ('7ad91d7a9c67', NULL, NULL, '{"status":"succeeded","errors":[],"recoveries":[],"usage":{"turns":0,"requests":0,"inputTokens":0,"outputTokens":0,"cacheReadTokens":0,"cacheWriteTokens":0},"details":{"commits":["225b49ed29abe453bc2e9e4a99e4ae97b6db17c7"],"mergedInto":"next"}}');
INSERT INTO public.job_bodies VALUES ('a133fb17650d', '{"version":1,"model":{"model":"compatible:scripted","baseUrl":"{{origin}}/v1"},"workplace":{"source":{"location":"{{root}}/repo","head":"16467aea724534d8ea397feaa56f4a72e985747d","author":{"name":"unloop","email":"unloop@localhost"}},"setup":"echo built >> setup.txt","verify":["test -f setup.txt && test ! -f broken.txt"],"sandbox":{"mode":"off","allowHosts":[]},"limits":{"turns":250},"policy":{"provider_transient":{"budget":1,"firstDelayMs":0}}},"task":{"prompt":"outage"},"extras":{}}', '{"version":1,"commits":[],"patch":"ZGlmZiAtLWdpdCBhL291dGFnZS50eHQgYi9vdXRhZ2UudHh0Cm5ldyBmaWxlIG1vZGUgMTAwNjQ0CmluZGV4IDAwMDAwMDAuLjgxN2MwMjgKLS0tIC9kZXYvbnVsbAorKysgYi9vdXRhZ2UudHh0CkBAIC0wLDAgKzEgQEAKK3Jhbgo=","system":"You are a software engineer working alone in a clone of a repository. Nobody can answer questions.\nUse the tools to read the code and to change it: describing a change does not make it. Change only what the task needs.\nDo not commit. When the work is done, reply with a short summary and no tool call.\n\nYour work is accepted only if this command then succeeds: test -f setup.txt && test ! -f broken.txt\n\nThe repository''s AGENTS.md says:\n\nWrite short lines."}', '{"status":"failed","errors":[{"kind":"transient","message":"HTTP 503: Down","class":"provider_transient","turn":1,"count":2}],"recoveries":[],"usage":{"turns":1,"requests":3,"inputTokens":100,"outputTokens":10,"cacheReadTokens":0,"cacheWriteTokens":0},"details":{"commits":["06972b4ad1abd26dfe4773fc03cd0b5c88e6854a"],"branch":"unloop/outage-a133fb","diffStat":"1 file changed, 1 insertion(+)","workspace":"{{root}}/home/workspaces/a133fb17650d-1/tree"}}');
INSERT INTO public.job_bodies VALUES ('cdc24fd6b119', '{"version":1,"model":{"model":"compatible:scripted","baseUrl":"{{origin}}/v1"},"workplace":{"source":{"location":"{{root}}/repo","head":"16467aea724534d8ea397feaa56f4a72e985747d","author":{"name":"unloop","email":"unloop@localhost"}},"setup":"echo built >> setup.txt","verify":["test -f setup.txt && test ! -f broken.txt"],"sandbox":{"mode":"off","allowHosts":[]},"limits":{"turns":250},"policy":{"provider_transient":{"budget":1,"firstDelayMs":0}}},"task":{"prompt":"interrupted"},"extras":{}}', '{"version":1,"commits":[],"patch":"ZGlmZiAtLWdpdCBhL0FHRU5UUy5tZCBiL0FHRU5UUy5tZAppbmRleCAwNmYxMjRlLi4yNjcyNmIzIDEwMDY0NAotLS0gYS9BR0VOVFMubWQKKysrIGIvQUdFTlRTLm1kCkBAIC0xICsxIEBACi1Xcml0ZSBzaG9ydCBsaW5lcy4KK1dyaXRlIGxvbmcgbGluZXMuCmRpZmYgLS1naXQgYS9pbnRlcnJ1cHRlZC50eHQgYi9pbnRlcnJ1cHRlZC50eHQKbmV3IGZpbGUgbW9kZSAxMDA2NDQKaW5kZXggMDAwMDAwMC4uODE3YzAyOAotLS0gL2Rldi9udWxsCisrKyBiL2ludGVycnVwdGVkLnR4dApAQCAtMCwwICsxIEBACityYW4KZGlmZiAtLWdpdCBhL29sZC50eHQgYi9vbGQudHh0CmRlbGV0ZWQgZmlsZSBtb2RlIDEwMDY0NAppbmRleCAzMzY3YWZkLi4wMDAwMDAwCi0tLSBhL29sZC50eHQKKysrIC9kZXYvbnVsbApAQCAtMSArMCwwIEBACi1vbGQK","system":"You are a software engineer working alone in a clone of a repository. Nobody can answer questions.\nUse the tools to read the code and to change it: describing a change does not make it. Change only what the task needs.\nDo not commit. When the work is done, reply with a short summary and no tool call.\n\nYour work is accepted only if this command then succeeds: test -f setup.txt && test ! -f broken.txt\n\nThe repository''s AGENTS.md says:\n\nWrite short lines."}', '{"status":"cancelled","errors":[],"recoveries":[],"usage":{"turns":2,"requests":2,"inputTokens":200,"outputTokens":20,"cacheReadTokens":0,"cacheWriteTokens":0},"details":{"workspace":"{{root}}/home/workspaces/cdc24fd6b119-1/tree"}}');
INSERT INTO public.job_needs VALUES ('7ad91d7a9c67', 'd1f30fb7f166');
INSERT INTO public.job_needs VALUES ('6b1a3cdd36be', 'a133fb17650d');
INSERT INTO public.job_needs VALUES ('44d66df42ab0', 'cdc24fd6b119');
INSERT INTO public.job_needs VALUES ('a5b8b848364d', '44d66df42ab0');
INSERT INTO public.job_needs VALUES ('c954ad28de00', 'a5b8b848364d');
INSERT INTO public.jobs VALUES ('44d66df42ab0', 'db483e4d1b1c', 1735689604741, 5, 'merge', 'interrupted', 'interrupted into next', 'cdc24fd6b119', '["{{root}}/repo","next"]', '{{host}}', 'queued', 1, 1735689604741, 0, NULL, '44d66df42ab0', 0, 0, 0, NULL, NULL, NULL, 0, 0, 0, 0);
INSERT INTO public.jobs VALUES ('a5b8b848364d', 'db483e4d1b1c', 1735689604741, 6, 'coding', 'dependant', 'dependant: dependant', NULL, NULL, '{{host}}', 'queued', 1, 1735689604741, 0, NULL, 'a5b8b848364d', 0, 0, 0, NULL, NULL, NULL, 0, 0, 0, 0);
INSERT INTO public.jobs VALUES ('c954ad28de00', 'db483e4d1b1c', 1735689604741, 7, 'merge', 'dependant', 'dependant into next', 'a5b8b848364d', '["{{root}}/repo","next"]', '{{host}}', 'queued', 1, 1735689604741, 0, NULL, 'c954ad28de00', 0, 0, 0, NULL, NULL, NULL, 0, 0, 0, 0);
INSERT INTO public.jobs VALUES ('7ad91d7a9c67', 'db483e4d1b1c', 1735689604741, 1, 'merge', 'finished', 'finished into next', 'd1f30fb7f166', '["{{root}}/repo","next"]', '{{host}}', 'succeeded', 0, 1735689605368, 0, 1735689605535, '7ad91d7a9c67', 1, 0, 0, NULL, NULL, NULL, 0, 0, 0, 0);
INSERT INTO public.jobs VALUES ('cdc24fd6b119', 'db483e4d1b1c', 1735689604741, 4, 'coding', 'interrupted', 'interrupted: interrupted', NULL, NULL, '{{host}}', 'queued', 0, 1735689605897, 0, NULL, 'cdc24fd6b119', 1, 0, 0, NULL, NULL, NULL, 0, 220, 0, 0);
INSERT INTO public.jobs VALUES ('d1f30fb7f166', 'db483e4d1b1c', 1735689604741, 0, 'coding', 'finished', 'finished: finished', NULL, NULL, '{{host}}', 'succeeded', 0, 1735689604741, 0, 1735689605367, 'd1f30fb7f166', 1, 0, 0, NULL, NULL, NULL, 0, 220, 0, 0);
INSERT INTO public.jobs VALUES ('a133fb17650d', 'db483e4d1b1c', 1735689604741, 2, 'coding', 'outage', 'outage: outage', NULL, NULL, '{{host}}', 'failed', 0, 1735689604741, 0, 1735689605730, 'a133fb17650d', 1, 0, 0, NULL, NULL, NULL, 0, 110, 0, 1);
INSERT INTO public.jobs VALUES ('6b1a3cdd36be', 'db483e4d1b1c', 1735689604741, 3, 'merge', 'outage', 'outage into next', 'a133fb17650d', '["{{root}}/repo","next"]', '{{host}}', 'blocked', 1, 1735689604741, 0, 1735689605731, '6b1a3cdd36be', 0, 0, 0, NULL, NULL, NULL, 0, 0, 0, 0);
INSERT INTO public.migrations VALUES ('001-runs');
INSERT INTO public.migrations VALUES ('002-jobs');
INSERT INTO public.migrations VALUES ('003-review');
INSERT INTO public.run_bodies VALUES ('d1f30fb7f166', '{"system":"You are a software engineer working alone in a clone of a repository. Nobody can answer questions.\nUse the tools to read the code and to change it: describing a change does not make it. Change only what the task needs.\nDo not commit. When the work is done, reply with a short summary and no tool call.\n\nYour work is accepted only if this command then succeeds: test -f setup.txt && test ! -f broken.txt\n\nThe repository''s AGENTS.md says:\n\nWrite short lines.","prompt":"finished","tools":[{"name":"read_file","description":"Read a text file. A long one comes in pages.","readOnly":true,"parameterAliases":{"file_path":["path","file","filename"]},"schema":{"$schema":"https://json-schema.org/draft/2020-12/schema","type":"object","properties":{"file_path":{"type":"string","minLength":1,"description":"Relative to the repository''s root"},"offset":{"description":"The first line to read, from 1","type":"integer","minimum":0,"maximum":9007199254740991},"limit":{"description":"How many lines","type":"integer","minimum":1,"maximum":9007199254740991}},"required":["file_path"],"additionalProperties":false}},{"name":"replace_file","description":"Create a file, or replace all of its content.","aliases":["write_file","create_file"],"parameterAliases":{"file_path":["path","file","filename"],"content":["contents","file_text","new_content"]},"schema":{"$schema":"https://json-schema.org/draft/2020-12/schema","type":"object","properties":{"file_path":{"type":"string","minLength":1,"description":"Relative to the repository''s root"},"content":{"type":"string","description":"The whole new content"}},"required":["file_path","content"],"additionalProperties":false}},{"name":"edit_file","description":"Replace one piece of text in a file.","parameterAliases":{"file_path":["path","file","filename"],"old_string":["old_text","old_str","old"],"new_string":["new_text","new_str","new"]},"schema":{"$schema":"https://json-schema.org/draft/2020-12/schema","type":"object","properties":{"file_path":{"type":"string","minLength":1,"description":"Relative to the repository''s root"},"old_string":{"type":"string","minLength":1,"description":"Text that is in the file exactly once"},"new_string":{"type":"string"},"replace_all":{"type":"boolean"}},"required":["file_path","old_string","new_string"],"additionalProperties":false}},{"name":"list_files","description":"List the files that git does not ignore.","readOnly":true,"parameterAliases":{"path":["file_path","directory","dir"],"glob":["pattern"]},"schema":{"$schema":"https://json-schema.org/draft/2020-12/schema","type":"object","properties":{"path":{"description":"A folder or file; the whole repository if absent","type":"string"},"glob":{"description":"Such as *.ts","type":"string"}},"additionalProperties":false}},{"name":"search","description":"Find the lines in files that match a pattern.","readOnly":true,"aliases":["grep"],"parameterAliases":{"pattern":["query","regex"],"path":["file_path","directory","dir"]},"schema":{"$schema":"https://json-schema.org/draft/2020-12/schema","type":"object","properties":{"pattern":{"type":"string","minLength":1,"description":"A regular expression"},"path":{"description":"A folder or file; the whole repository if absent","type":"string"},"glob":{"description":"Such as *.ts","type":"string"}},"required":["pattern"],"additionalProperties":false}},{"name":"run_command","description":"Run a shell command in the repository''s root. It gets no input, and what it starts ends with it.","aliases":["bash","shell"],"parameterAliases":{"command":["cmd"]},"schema":{"$schema":"https://json-schema.org/draft/2020-12/schema","type":"object","properties":{"command":{"type":"string","minLength":1},"timeout_seconds":{"description":"120 if absent","type":"number","exclusiveMinimum":0,"maximum":1800}},"required":["command"],"additionalProperties":false}}],"policy":{"provider_transient":{"budget":1,"firstDelayMs":0},"verify_failed":{"budget":3,"remedies":["precise_error"],"refill":"never","seenAs":"The verify command failed"},"empty_diff":{"budget":1,"remedies":["precise_error"],"refill":"never","seenAs":"No file was changed"},"merge_conflict":{"budget":1,"remedies":["precise_error"],"refill":"never","seenAs":"Two changes do not merge"}},"limits":{"turns":250},"traits":{"forcedCalls":true,"ignoresToolChoice":false,"strictTools":false,"maxTokens":8192}}', '{"id":"d1f30fb7f166","status":"succeeded","errors":[],"output":"Done.","recoveries":[],"usage":{"turns":2,"requests":2,"inputTokens":200,"outputTokens":20,"cacheReadTokens":0,"cacheWriteTokens":0},"durationMs":215}', '{"commits":["225b49ed29abe453bc2e9e4a99e4ae97b6db17c7"],"branch":"unloop/finished-d1f30f","diffStat":"1 file changed, 1 insertion(+)","diff":"diff --git a/finished.txt b/finished.txt\nnew file mode 100644\nindex 0000000..f656398\n--- /dev/null\n+++ b/finished.txt\n@@ -0,0 +1 @@\n+finished"}');
INSERT INTO public.run_bodies VALUES ('7ad91d7a9c67', NULL, '{"id":"7ad91d7a9c67","status":"succeeded","output":"","errors":[],"recoveries":[],"usage":{"turns":0,"requests":0,"inputTokens":0,"outputTokens":0,"cacheReadTokens":0,"cacheWriteTokens":0},"durationMs":0}', '{"commits":["225b49ed29abe453bc2e9e4a99e4ae97b6db17c7"],"mergedInto":"next"}');
INSERT INTO public.run_bodies VALUES ('a133fb17650d', '{"system":"You are a software engineer working alone in a clone of a repository. Nobody can answer questions.\nUse the tools to read the code and to change it: describing a change does not make it. Change only what the task needs.\nDo not commit. When the work is done, reply with a short summary and no tool call.\n\nYour work is accepted only if this command then succeeds: test -f setup.txt && test ! -f broken.txt\n\nThe repository''s AGENTS.md says:\n\nWrite short lines.","prompt":"outage","tools":[{"name":"read_file","description":"Read a text file. A long one comes in pages.","readOnly":true,"parameterAliases":{"file_path":["path","file","filename"]},"schema":{"$schema":"https://json-schema.org/draft/2020-12/schema","type":"object","properties":{"file_path":{"type":"string","minLength":1,"description":"Relative to the repository''s root"},"offset":{"description":"The first line to read, from 1","type":"integer","minimum":0,"maximum":9007199254740991},"limit":{"description":"How many lines","type":"integer","minimum":1,"maximum":9007199254740991}},"required":["file_path"],"additionalProperties":false}},{"name":"replace_file","description":"Create a file, or replace all of its content.","aliases":["write_file","create_file"],"parameterAliases":{"file_path":["path","file","filename"],"content":["contents","file_text","new_content"]},"schema":{"$schema":"https://json-schema.org/draft/2020-12/schema","type":"object","properties":{"file_path":{"type":"string","minLength":1,"description":"Relative to the repository''s root"},"content":{"type":"string","description":"The whole new content"}},"required":["file_path","content"],"additionalProperties":false}},{"name":"edit_file","description":"Replace one piece of text in a file.","parameterAliases":{"file_path":["path","file","filename"],"old_string":["old_text","old_str","old"],"new_string":["new_text","new_str","new"]},"schema":{"$schema":"https://json-schema.org/draft/2020-12/schema","type":"object","properties":{"file_path":{"type":"string","minLength":1,"description":"Relative to the repository''s root"},"old_string":{"type":"string","minLength":1,"description":"Text that is in the file exactly once"},"new_string":{"type":"string"},"replace_all":{"type":"boolean"}},"required":["file_path","old_string","new_string"],"additionalProperties":false}},{"name":"list_files","description":"List the files that git does not ignore.","readOnly":true,"parameterAliases":{"path":["file_path","directory","dir"],"glob":["pattern"]},"schema":{"$schema":"https://json-schema.org/draft/2020-12/schema","type":"object","properties":{"path":{"description":"A folder or file; the whole repository if absent","type":"string"},"glob":{"description":"Such as *.ts","type":"string"}},"additionalProperties":false}},{"name":"search","description":"Find the lines in files that match a pattern.","readOnly":true,"aliases":["grep"],"parameterAliases":{"pattern":["query","regex"],"path":["file_path","directory","dir"]},"schema":{"$schema":"https://json-schema.org/draft/2020-12/schema","type":"object","properties":{"pattern":{"type":"string","minLength":1,"description":"A regular expression"},"path":{"description":"A folder or file; the whole repository if absent","type":"string"},"glob":{"description":"Such as *.ts","type":"string"}},"required":["pattern"],"additionalProperties":false}},{"name":"run_command","description":"Run a shell command in the repository''s root. It gets no input, and what it starts ends with it.","aliases":["bash","shell"],"parameterAliases":{"command":["cmd"]},"schema":{"$schema":"https://json-schema.org/draft/2020-12/schema","type":"object","properties":{"command":{"type":"string","minLength":1},"timeout_seconds":{"description":"120 if absent","type":"number","exclusiveMinimum":0,"maximum":1800}},"required":["command"],"additionalProperties":false}}],"policy":{"provider_transient":{"budget":1,"firstDelayMs":0},"verify_failed":{"budget":3,"remedies":["precise_error"],"refill":"never","seenAs":"The verify command failed"},"empty_diff":{"budget":1,"remedies":["precise_error"],"refill":"never","seenAs":"No file was changed"},"merge_conflict":{"budget":1,"remedies":["precise_error"],"refill":"never","seenAs":"Two changes do not merge"}},"limits":{"turns":250},"traits":{"forcedCalls":true,"ignoresToolChoice":false,"strictTools":false,"maxTokens":8192}}', '{"id":"a133fb17650d","status":"failed","errors":[{"kind":"transient","message":"HTTP 503: Down","class":"provider_transient","turn":1,"count":2}],"recoveries":[],"usage":{"turns":1,"requests":3,"inputTokens":100,"outputTokens":10,"cacheReadTokens":0,"cacheWriteTokens":0},"durationMs":82}', '{"commits":["06972b4ad1abd26dfe4773fc03cd0b5c88e6854a"],"branch":"unloop/outage-a133fb","diffStat":"1 file changed, 1 insertion(+)","diff":"diff --git a/outage.txt b/outage.txt\nnew file mode 100644\nindex 0000000..817c028\n--- /dev/null\n+++ b/outage.txt\n@@ -0,0 +1 @@\n+ran","workspace":"{{root}}/home/workspaces/a133fb17650d-1/tree"}');
INSERT INTO public.run_bodies VALUES ('cdc24fd6b119', '{"system":"You are a software engineer working alone in a clone of a repository. Nobody can answer questions.\nUse the tools to read the code and to change it: describing a change does not make it. Change only what the task needs.\nDo not commit. When the work is done, reply with a short summary and no tool call.\n\nYour work is accepted only if this command then succeeds: test -f setup.txt && test ! -f broken.txt\n\nThe repository''s AGENTS.md says:\n\nWrite short lines.","prompt":"interrupted","tools":[{"name":"read_file","description":"Read a text file. A long one comes in pages.","readOnly":true,"parameterAliases":{"file_path":["path","file","filename"]},"schema":{"$schema":"https://json-schema.org/draft/2020-12/schema","type":"object","properties":{"file_path":{"type":"string","minLength":1,"description":"Relative to the repository''s root"},"offset":{"description":"The first line to read, from 1","type":"integer","minimum":0,"maximum":9007199254740991},"limit":{"description":"How many lines","type":"integer","minimum":1,"maximum":9007199254740991}},"required":["file_path"],"additionalProperties":false}},{"name":"replace_file","description":"Create a file, or replace all of its content.","aliases":["write_file","create_file"],"parameterAliases":{"file_path":["path","file","filename"],"content":["contents","file_text","new_content"]},"schema":{"$schema":"https://json-schema.org/draft/2020-12/schema","type":"object","properties":{"file_path":{"type":"string","minLength":1,"description":"Relative to the repository''s root"},"content":{"type":"string","description":"The whole new content"}},"required":["file_path","content"],"additionalProperties":false}},{"name":"edit_file","description":"Replace one piece of text in a file.","parameterAliases":{"file_path":["path","file","filename"],"old_string":["old_text","old_str","old"],"new_string":["new_text","new_str","new"]},"schema":{"$schema":"https://json-schema.org/draft/2020-12/schema","type":"object","properties":{"file_path":{"type":"string","minLength":1,"description":"Relative to the repository''s root"},"old_string":{"type":"string","minLength":1,"description":"Text that is in the file exactly once"},"new_string":{"type":"string"},"replace_all":{"type":"boolean"}},"required":["file_path","old_string","new_string"],"additionalProperties":false}},{"name":"list_files","description":"List the files that git does not ignore.","readOnly":true,"parameterAliases":{"path":["file_path","directory","dir"],"glob":["pattern"]},"schema":{"$schema":"https://json-schema.org/draft/2020-12/schema","type":"object","properties":{"path":{"description":"A folder or file; the whole repository if absent","type":"string"},"glob":{"description":"Such as *.ts","type":"string"}},"additionalProperties":false}},{"name":"search","description":"Find the lines in files that match a pattern.","readOnly":true,"aliases":["grep"],"parameterAliases":{"pattern":["query","regex"],"path":["file_path","directory","dir"]},"schema":{"$schema":"https://json-schema.org/draft/2020-12/schema","type":"object","properties":{"pattern":{"type":"string","minLength":1,"description":"A regular expression"},"path":{"description":"A folder or file; the whole repository if absent","type":"string"},"glob":{"description":"Such as *.ts","type":"string"}},"required":["pattern"],"additionalProperties":false}},{"name":"run_command","description":"Run a shell command in the repository''s root. It gets no input, and what it starts ends with it.","aliases":["bash","shell"],"parameterAliases":{"command":["cmd"]},"schema":{"$schema":"https://json-schema.org/draft/2020-12/schema","type":"object","properties":{"command":{"type":"string","minLength":1},"timeout_seconds":{"description":"120 if absent","type":"number","exclusiveMinimum":0,"maximum":1800}},"required":["command"],"additionalProperties":false}}],"policy":{"provider_transient":{"budget":1,"firstDelayMs":0},"verify_failed":{"budget":3,"remedies":["precise_error"],"refill":"never","seenAs":"The verify command failed"},"empty_diff":{"budget":1,"remedies":["precise_error"],"refill":"never","seenAs":"No file was changed"},"merge_conflict":{"budget":1,"remedies":["precise_error"],"refill":"never","seenAs":"Two changes do not merge"}},"limits":{"turns":250},"traits":{"forcedCalls":true,"ignoresToolChoice":false,"strictTools":false,"maxTokens":8192}}', '{"id":"cdc24fd6b119","status":"cancelled","errors":[],"recoveries":[],"usage":{"turns":2,"requests":2,"inputTokens":200,"outputTokens":20,"cacheReadTokens":0,"cacheWriteTokens":0},"durationMs":104}', '{"workspace":"{{root}}/home/workspaces/cdc24fd6b119-1/tree"}');
INSERT INTO public.runs VALUES ('d1f30fb7f166', 'coding', 'finished: finished', 'compatible', 'scripted', 'd1f30fb7f166', 'succeeded', 1735689605113, 1735689605370, 215, 2, 200, 20, NULL, 0, 1735689605370, 20089, 0, NULL);
INSERT INTO public.runs VALUES ('7ad91d7a9c67', 'merge', 'finished into next', 'none', 'none', '7ad91d7a9c67', 'succeeded', 1735689605531, 1735689605537, 0, 0, 0, 0, NULL, 0, 1735689605537, 20089, 0, NULL);
INSERT INTO public.runs VALUES ('a133fb17650d', 'coding', 'outage: outage', 'compatible', 'scripted', 'a133fb17650d', 'failed', 1735689605588, 1735689605733, 82, 1, 100, 10, NULL, 0, 1735689605733, 20089, 0, 'v1-a212ed3a2bb9');
INSERT INTO public.runs VALUES ('cdc24fd6b119', 'coding', 'interrupted: interrupted', 'compatible', 'scripted', 'cdc24fd6b119', 'cancelled', 1735689605789, 1735689605898, 104, 2, 200, 20, NULL, 0, 1735689605898, 20089, 0, NULL);
INSERT INTO public.treatments VALUES ('a133fb17650d', 'provider_transient', 'back_off', 'coding', 'scripted', 1735689605733, 20089, 1, 0, 0, 0, NULL);
INSERT INTO public.treatments VALUES ('a133fb17650d', 'provider_transient', 'none', 'coding', 'scripted', 1735689605733, 20089, 1, 0, 0, 0, NULL);
ALTER TABLE ONLY public.batches
    ADD CONSTRAINT batches_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.checkpoints
    ADD CONSTRAINT checkpoints_pkey PRIMARY KEY (run_id, seq);
ALTER TABLE ONLY public.counters
    ADD CONSTRAINT counters_pkey PRIMARY KEY (series);
ALTER TABLE ONLY public.events
    ADD CONSTRAINT events_pkey PRIMARY KEY (run_id, seq);
ALTER TABLE ONLY public.failure_groups
    ADD CONSTRAINT failure_groups_pkey PRIMARY KEY (fingerprint);
ALTER TABLE ONLY public.job_bodies
    ADD CONSTRAINT job_bodies_pkey PRIMARY KEY (job_id);
ALTER TABLE ONLY public.job_needs
    ADD CONSTRAINT job_needs_pkey PRIMARY KEY (job_id, needs_id);
ALTER TABLE ONLY public.jobs
    ADD CONSTRAINT jobs_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.migrations
    ADD CONSTRAINT migrations_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.run_bodies
    ADD CONSTRAINT run_bodies_pkey PRIMARY KEY (run_id);
ALTER TABLE ONLY public.runs
    ADD CONSTRAINT runs_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.treatments
    ADD CONSTRAINT treatments_pkey PRIMARY KEY (run_id, class, remedy);
CREATE INDEX failed_runs_by_day ON public.runs USING btree (ended_day, fingerprint, model, kind, ended_at, cost, input_tokens, output_tokens) WHERE (fingerprint IS NOT NULL);
CREATE INDEX job_dependants ON public.job_needs USING btree (needs_id);
CREATE INDEX jobs_by_run ON public.jobs USING btree (run_id);
CREATE INDEX jobs_by_task ON public.jobs USING btree (task);
CREATE INDEX jobs_in_batch ON public.jobs USING btree (batch_id, state, waiting, created_at, "position");
CREATE INDEX jobs_in_line ON public.jobs USING btree (state, waiting, created_at, "position");
CREATE UNIQUE INDEX one_job_a_lane ON public.jobs USING btree (lane) WHERE (state = 'running'::text);
CREATE INDEX runs_by_day ON public.runs USING btree (ended_day, kind, model, status, ended_at, recoveries, empty, cost, input_tokens, output_tokens) WHERE (ended_day IS NOT NULL);
CREATE INDEX runs_by_end ON public.runs USING btree (ended_at);
CREATE INDEX runs_by_group ON public.runs USING btree (fingerprint, ended_at) WHERE (fingerprint IS NOT NULL);
CREATE INDEX runs_by_job ON public.runs USING btree (job_id);
CREATE INDEX runs_by_start ON public.runs USING btree (started_at);
CREATE INDEX treatments_by_day ON public.treatments USING btree (ended_day, class, model, remedy, kind, ended_at, tried, worked, turns, tokens, cost);
ALTER TABLE ONLY public.checkpoints
    ADD CONSTRAINT checkpoints_run_id_fkey FOREIGN KEY (run_id) REFERENCES public.runs(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.events
    ADD CONSTRAINT events_run_id_fkey FOREIGN KEY (run_id) REFERENCES public.runs(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.job_bodies
    ADD CONSTRAINT job_bodies_job_id_fkey FOREIGN KEY (job_id) REFERENCES public.jobs(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.job_needs
    ADD CONSTRAINT job_needs_job_id_fkey FOREIGN KEY (job_id) REFERENCES public.jobs(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.job_needs
    ADD CONSTRAINT job_needs_needs_id_fkey FOREIGN KEY (needs_id) REFERENCES public.jobs(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.jobs
    ADD CONSTRAINT jobs_batch_id_fkey FOREIGN KEY (batch_id) REFERENCES public.batches(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.run_bodies
    ADD CONSTRAINT run_bodies_run_id_fkey FOREIGN KEY (run_id) REFERENCES public.runs(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.treatments
    ADD CONSTRAINT treatments_run_id_fkey FOREIGN KEY (run_id) REFERENCES public.runs(id) ON DELETE CASCADE;
