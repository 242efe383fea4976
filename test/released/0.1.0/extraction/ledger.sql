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
insert into commits values (1, '7c402775570e', '{{root}}/long.jsonl', null, 1735689607097, 1);
insert into changes values (1, 1, 'preference/second.md', null, cast('---
format: 1
kind: preference
title: Second
created: 2025-01-01T00:00:07.091Z
sources:
  - transcript: {{root}}/long.jsonl
    messages: [1]
---

Second.
' as blob));
insert into chunk_ends values ('32dhrsLWJFCyNC2THueVr5.0.0', '7c402775570e');
insert into chunk_ends values ('ryGVbAMxZ9hM7ieyJyZWKk.0.0', 'e6733d99ff57');
insert into bookmarks values ('{{root}}/long.jsonl', '{"offset":1229,"line":2,"index":1,"digest":"ryGVbAMxZ9hM7ieyJyZWKk","mark":"xRjyp_UHA5BQXBoalc2FCmmRH7LQzSqxAQ6wAwEklZE"}', 0);
pragma user_version = 1;
