create table jobs (
    name text primary key,
    kind text not null,
    folder text,                -- null for a job that an import started
    protocol text not null,     -- its settings as JSON, so that scores need no folder
    created_at text not null
);

create table protocol_files (
    job text not null references jobs,
    name text not null,
    sha256 text not null,
    content blob not null,
    frozen_at text not null,
    primary key (job, name)
);

-- Pages, each stored once however often it is cited.
create table texts (
    sha256 text primary key,
    text text not null
);

create table answers (
    position integer primary key,
    id text not null unique,
    job text not null references jobs,
    candidate text not null,
    run integer not null,
    case_id text not null,
    family text not null,
    cost_usd real,
    seconds real,
    itemised integer not null,
    text text not null,
    messages text not null,
    policy text not null,
    extra text not null,
    created_at text not null
);
create index answers_by_run on answers (job, candidate, run, cost_usd, seconds);
create index answers_in_order on answers (job, position);

-- A row counts only while there is no answer with its id.
create table missing_answers (
    answer_id text not null,
    job text not null references jobs,
    candidate text not null,
    run integer not null,
    case_id text not null,
    reason text not null,
    created_at text not null,
    primary key (answer_id, reason)
);

create table items (
    position integer primary key,
    id text not null unique,
    answer_id text not null references answers (id),
    kind text not null,
    text text not null,
    key text,
    source_text text references texts,
    detail text not null        -- JSON: its other fields, where they are set
);
create index items_by_answer on items (answer_id);
create index items_by_key on items (key) where key is not null;

create table item_dependencies (
    depends_on text not null,   -- may be imported later than the item, or never
    item_id text not null references items (id),
    primary key (depends_on, item_id)
) without rowid;

-- Apart from items, so that no judge, flag or queue can see one by accident.
create table reference_labels (
    item_id text primary key references items (id),
    label text not null
) without rowid;

create table sources (
    job text not null references jobs,
    url text not null,
    correction integer not null,  -- 0, or the correction that fetched it again or supplied it
    state text not null,
    title text not null,
    text text references texts,
    attempts text not null,
    fetched_at text not null,
    primary key (job, url, correction)
);

create table corrections (
    job text not null references jobs,
    number integer not null,
    why text not null,
    author text not null,
    created_at text not null,
    before text not null,
    after text not null,
    item_ids text not null,
    withdraws integer,
    primary key (job, number)
);

create table rounds (
    id integer primary key,
    job text not null references jobs,
    number integer not null,
    version text,               -- JSON: the harness settings that can alter a label
    correction integer not null,
    fresh integer not null,
    started_at text not null,
    completed_at text,
    unique (job, number)
);

create table judged_answers (
    round_id integer not null references rounds,
    answer_id text not null references answers (id),
    retry integer not null,     -- a judge failed on an item that is still unresolved
    primary key (round_id, answer_id)
) without rowid;

create table votes (
    round_id integer not null references rounds,
    item_id text not null references items (id),
    attempt integer not null,   -- above 1 where an unresolved item was put to the panel again
    position integer not null,
    judge text not null,
    label text,                 -- null where the judge failed
    reasoning text not null,
    quote text not null,
    quote_found integer,
    error text not null,
    local integer not null
);
create unique index votes_by_item on votes (round_id, item_id, attempt, position);

create table rulings (
    id integer primary key,
    item_id text not null references items (id),
    label text,                 -- null undoes the author's last ruling
    note text not null,
    author text not null,
    created_at text not null,
    round integer not null,
    blind integer not null
);
create index rulings_by_item on rulings (item_id);

-- Items that are alike in all that scoring and the queue know of them. Both work from these
-- counts, so neither gets slower with the number of items.
create table item_groups (
    id integer primary key,
    round_id integer not null references rounds,
    candidate text not null,
    run integer not null,
    kind text not null,
    slot text not null,
    topic text not null,
    pattern text not null,
    overlap text not null,
    local integer not null,
    flags text not null,
    panel_label text not null,
    label text not null,
    reviewed integer not null,
    size integer not null default 0,
    unique (round_id, candidate, run, kind, slot, topic, pattern, overlap, local, flags,
            panel_label, label, reviewed)
);

-- Where each item stands in each round. Rulings move an item from one group to another.
create table labels (
    round_id integer not null references rounds,
    item_id text not null references items (id),
    position integer not null,
    voted text not null,        -- the label from votes or fetching alone
    attempt integer not null,
    checks text not null,       -- the flags that no ruling changes
    reworded_from text references items (id),
    group_id integer not null references item_groups,
    primary key (round_id, item_id)
) without rowid;
create index labels_by_group on labels (group_id, position);

create trigger label_added after insert on labels begin
    update item_groups set size = size + 1 where id = new.group_id;
end;

create trigger label_moved after update of group_id on labels begin
    update item_groups set size = size - 1 where id = old.group_id;
    update item_groups set size = size + 1 where id = new.group_id;
end;

create table calls (
    id integer primary key,
    job text not null references jobs,
    key text not null,          -- SHA-256 of model, request and run number
    stage text not null,
    round integer not null,
    name text not null,
    model text not null,
    cost_usd real not null,
    input_tokens integer not null,
    output_tokens integer not null,
    reasoning_tokens integer not null,
    searches integer not null,
    error text not null,        -- why the reply could not be used; empty if it could
    created_at text not null,
    reply text not null
);
create index calls_by_key on calls (job, key);
create index calls_by_cost on calls (job, cost_usd);

-- The worst case of each call in flight. One that a crash or a time-out leaves behind may have
-- been billed, so it goes on counting against the budget.
create table reservations (
    id integer primary key,
    job text not null references jobs,
    key text not null,
    usd real not null,
    handle text,                -- the provider's id of a long call, with which it can be resumed
    created_at text not null
);

create table audit_items (
    job text not null references jobs,
    item_id text primary key references items (id),
    position integer not null,
    round integer not null,
    seed integer not null,
    drawn_at text not null
);

create table progress (
    job text primary key references jobs,
    stage text not null,
    done integer not null,
    total integer not null,
    cancel integer not null
);

create table bookmarks (
    item_id text not null references items (id),
    author text not null,
    primary key (item_id, author)
);

create table preferences (
    author text not null,
    name text not null,
    value text not null,
    primary key (author, name)
);

create view current_rounds as
select * from rounds as r
where number = coalesce(
    (select max(number) from rounds where job = r.job and completed_at is not null), 1);

create view round_items as
select r.job, r.number as round, i.id as item, i.key, a.candidate, a.run, a.case_id, i.kind,
       i.text, g.label, g.panel_label, g.reviewed, g.flags
from labels as l
join rounds as r on r.id = l.round_id
join item_groups as g on g.id = l.group_id
join items as i on i.id = l.item_id
join answers as a on a.id = i.answer_id;

create view current_items as
select i.* from round_items as i
join current_rounds as r on r.job = i.job and r.number = i.round;

create view current_votes as
select r.job, r.number as round, v.item_id as item, v.position, v.judge, v.label, v.reasoning,
       v.quote, v.quote_found, v.error
from current_rounds as r
join labels as l on l.round_id = r.id
join votes as v on v.round_id = l.round_id and v.item_id = l.item_id and v.attempt = l.attempt;

-- An undo removes its author's last ruling, so the one in force is the last at the final depth.
create view current_rulings as
with history as (
    select *,
           sum(2 * (label is not null) - 1) over (own order by created_at, id) as depth,
           sum(2 * (label is not null) - 1) over own as final_depth,
           row_number() over (own order by created_at, id) as position
    from rulings window own as (partition by item_id, author))
select job, item, label, note, author, created_at from (
    select a.job, r.item_id as item, r.label, r.note, r.author, r.created_at, max(r.position)
    from history as r
    join items as i on i.id = r.item_id
    join answers as a on a.id = i.answer_id
    where r.label is not null and r.depth = r.final_depth
    group by r.item_id, r.author);

create view spend as
select job, round, stage, name, model, count(*) as calls, sum(error != '') as failures,
       sum(input_tokens) as input_tokens, sum(output_tokens) as output_tokens,
       sum(reasoning_tokens) as reasoning_tokens, sum(searches) as searches,
       sum(cost_usd) as cost_usd
from calls group by job, round, stage, name, model;
