-- A node is a site of its own, in the collector's time zone, with no row here.
CREATE TABLE sites (
    name TEXT PRIMARY KEY,
    zone TEXT NOT NULL,
    latitude DOUBLE PRECISION,
    longitude DOUBLE PRECISION
) WITHOUT ROWID;

-- Where several apply to a line at one time, the one that began last holds.
CREATE TABLE assignments (
    id INTEGER PRIMARY KEY,
    site TEXT NOT NULL,
    node TEXT NOT NULL,
    line TEXT, -- NULL for all of the node's
    alias TEXT, -- the line's name at the site
    from_ms BIGINT NOT NULL,
    until_ms BIGINT NOT NULL
);

-- What the numbers in `hours` count. Both tables are derived from events and coverage: see figures/hours.py.
CREATE TABLE labels (id INTEGER PRIMARY KEY, node TEXT NOT NULL, body TEXT NOT NULL, UNIQUE (node, body));

CREATE TABLE hours (
    node TEXT NOT NULL,
    hour BIGINT NOT NULL,
    cells BYTEA NOT NULL, -- five int32 each: a label, and its count in each quarter
    spans BYTEA NOT NULL, -- three int32 each: a label, and a start and an end in milliseconds of the hour
    speeds BYTEA NOT NULL, -- uint16 tenths of km/h, in the order of the cells that count them
    PRIMARY KEY (node, hour)
);
