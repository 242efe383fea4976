CREATE TABLE commits (
    seq integer primary key, run text not null, transcript text, undoes text, at real not null,
    published integer not null default 0
  );
CREATE INDEX commits_by_run on commits (run);
CREATE INDEX commits_by_undone on commits (undoes) where undoes is not null;
CREATE INDEX commits_unpublished on commits (seq) where not published;
CREATE TABLE changes (
    seq integer primary key, commit_seq integer not null references commits, path text not null, before blob, after blob
  );
CREATE INDEX changes_by_commit on changes (commit_seq);
CREATE TABLE chunk_ends (digest text primary key, run text not null) without rowid;
CREATE TABLE kept (
    seq integer primary key, digest text not null unique, transcript text not null, conversation_id text, data text not null
  );
CREATE INDEX kept_by_conversation on kept (conversation_id);
CREATE TABLE bookmarks (transcript text primary key, data text, reached_end integer not null default 0);
insert into commits values (1, 'first', '{{root}}/log.jsonl', null, 1735689612852, 1);
insert into commits values (2, 'named', 'standup', null, 1735689612874, 1);
insert into commits values (3, 'updated', '{{root}}/log.jsonl', null, 1735689612959, 1);
insert into changes values (1, 1, 'preference/indentation.md', null, cast('---
format: 1
kind: preference
title: Indentation
created: 2025-01-01T00:00:12.847Z
sources:
  - transcript: {{root}}/log.jsonl
    messages: [0]
---

Indents with tabs.
' as blob));
insert into changes values (2, 2, 'lesson/migrate-first.md', null, cast('---
format: 1
kind: lesson
title: Migrate first
created: 2025-01-01T00:00:12.873Z
sources:
  - transcript: standup
    messages: [0]
---

Tests need `make migrate`.
' as blob));
insert into changes values (3, 3, 'preference/indentation.md', cast('---
format: 1
kind: preference
title: Indentation
created: 2025-01-01T00:00:12.847Z
sources:
  - transcript: {{root}}/log.jsonl
    messages: [0]
---

Indents with tabs.
' as blob), cast('---
format: 1
kind: preference
title: Indentation
created: 2025-01-01T00:00:12.847Z
sources:
  - transcript: {{root}}/log.jsonl
    messages: [0]
  - transcript: {{root}}/log.jsonl
    messages: [2]
updated: 2025-01-01T00:00:12.958Z
---

Indents with two spaces.
' as blob));
insert into chunk_ends values ('BrQTOd6-8QCW9QWvy0U_vW.0.0', 'updated');
insert into chunk_ends values ('P8ZuBwHNYJF3MJ0fg9mO-R.0.0', 'first');
insert into chunk_ends values ('QYkkVhBijVRIDG1prbMqcz.0.0', 'failed');
insert into chunk_ends values ('dHMFs8Fj5MwfIEAQ5JI28Y.0.0', 'named');
insert into kept values (1, 'QYkkVhBijVRIDG1prbMqcz.0.0', '{{root}}/failed.json', null, '{"index":0,"digest":"QYkkVhBijVRIDG1prbMqcz.0.0","role":"user","text":"The staging server is called heron.","continues":false,"conversation":{}}');
insert into bookmarks values ('{{root}}/log.jsonl', '{"offset":160,"line":4,"index":3,"digest":"BrQTOd6-8QCW9QWvy0U_vW","mark":"jyimuvG3GueLvjMhwTgK2EZlXjDUh3OkWUn9gRu7n6c"}', 1);
insert into bookmarks values ('standup', null, 1);
insert into bookmarks values ('{{root}}/failed.json', null, 1);
pragma user_version = 1;
