-- Times are Unix milliseconds, with clock corrections applied: shift_ms is how far they have been moved.
-- A record's id is STREAM-SEQ. An id of any other form is kept whole as the stream, with a seq of 0.

CREATE TABLE events (
    stream TEXT NOT NULL,
    seq BIGINT NOT NULL,
    node TEXT NOT NULL,
    time_ms BIGINT NOT NULL,
    offset_s DOUBLE PRECISION NOT NULL,
    line TEXT NOT NULL,
    direction TEXT NOT NULL,
    position DOUBLE PRECISION NOT NULL,
    track TEXT NOT NULL,
    class TEXT NOT NULL,
    confidence DOUBLE PRECISION NOT NULL,
    model TEXT NOT NULL,
    speed_kmh DOUBLE PRECISION,
    unsynced INTEGER NOT NULL,
    extra TEXT, -- any further fields, as JSON
    shift_ms BIGINT NOT NULL DEFAULT 0,
    PRIMARY KEY (stream, seq)
) WITHOUT ROWID;
CREATE INDEX events_by_time ON events (node, time_ms);

-- A stretch of at most an hour. Stretches may overlap, so take their union.
CREATE TABLE coverage (
    stream TEXT NOT NULL,
    seq BIGINT NOT NULL,
    line TEXT NOT NULL,
    node TEXT NOT NULL,
    time_ms BIGINT NOT NULL, -- its start
    length_ms BIGINT NOT NULL,
    lost TEXT, -- why the line could not be seen, or NULL if it could
    place TEXT NOT NULL, -- the line's two points
    model TEXT NOT NULL,
    learning TEXT NOT NULL,
    road TEXT, -- a digest of the calibration for speeds
    video TEXT, -- a digest of the file, if one was counted
    unsynced INTEGER NOT NULL,
    shift_ms BIGINT NOT NULL DEFAULT 0,
    PRIMARY KEY (stream, seq, line)
) WITHOUT ROWID;
CREATE INDEX coverage_by_time ON coverage (node, time_ms);

-- The records of `target` up to number `last` were dated `by_ms` too early.
CREATE TABLE corrections (
    stream TEXT NOT NULL,
    seq BIGINT NOT NULL,
    node TEXT NOT NULL,
    time_ms BIGINT NOT NULL,
    target TEXT NOT NULL,
    last BIGINT NOT NULL,
    by_ms BIGINT NOT NULL,
    synced INTEGER NOT NULL,
    shift_ms BIGINT NOT NULL DEFAULT 0,
    PRIMARY KEY (stream, seq)
) WITHOUT ROWID;
CREATE INDEX corrections_by_target ON corrections (target);

-- What each transaction stored, as JSON, until `settle` has taken account of it.
CREATE TABLE arrivals (id INTEGER PRIMARY KEY, body TEXT NOT NULL);

CREATE TABLE streams (
    stream TEXT PRIMARY KEY,
    last BIGINT NOT NULL, -- the highest number known to exist
    holder TEXT NOT NULL, -- the node to ask for it
    hardware TEXT,
    ask_ms BIGINT NOT NULL, -- not to be asked for before this
    tries INTEGER NOT NULL
) WITHOUT ROWID;

-- Numbers that exist and are not stored, and the time in which they may have fallen.
CREATE TABLE gaps (
    stream TEXT NOT NULL,
    first BIGINT NOT NULL,
    last BIGINT NOT NULL,
    gone INTEGER NOT NULL, -- the node no longer has them
    noticed_ms BIGINT NOT NULL,
    node TEXT NOT NULL,
    from_ms BIGINT, -- NULL while nothing of the stream is stored
    to_ms BIGINT,
    PRIMARY KEY (stream, first)
) WITHOUT ROWID;
CREATE INDEX gaps_by_node ON gaps (node);

-- Hours since 1970 whose events or coverage have changed since they were last summed.
CREATE TABLE touched (node TEXT NOT NULL, hour BIGINT NOT NULL, PRIMARY KEY (node, hour)) WITHOUT ROWID;

CREATE TABLE nodes (
    node TEXT PRIMARY KEY,
    hardware TEXT,
    available TEXT, -- online, stopped or offline; NULL if it is known from files alone
    status TEXT, -- its newest, as JSON
    heard_ms BIGINT, -- when that came
    twin_ms BIGINT -- when two running nodes last used this name at once
) WITHOUT ROWID;

-- The newest messages that could not be used.
CREATE TABLE set_aside (
    id INTEGER PRIMARY KEY,
    time_ms BIGINT NOT NULL,
    topic TEXT NOT NULL,
    reason TEXT NOT NULL,
    excerpt TEXT NOT NULL
);

CREATE TABLE counters (name TEXT PRIMARY KEY, value BIGINT NOT NULL) WITHOUT ROWID;
INSERT INTO counters VALUES ('events', 0), ('set_aside', 0);
