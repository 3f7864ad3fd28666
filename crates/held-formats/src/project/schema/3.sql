-- Version 3 of an annotation project, as changes to version 2. `work` stays the project's own version of each document.

-- The share of the documents that go to two people; and since it was set, how many were given out, and how many so.
ALTER TABLE project ADD COLUMN overlap REAL NOT NULL DEFAULT 0;
ALTER TABLE project ADD COLUMN given INTEGER NOT NULL DEFAULT 0;
ALTER TABLE project ADD COLUMN doubled INTEGER NOT NULL DEFAULT 0;

CREATE TABLE annotators (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL UNIQUE,
    -- The SHA-256 hash of the token in their link, if they have one.
    link BLOB UNIQUE,
    may_review INTEGER NOT NULL DEFAULT 0
) STRICT;
INSERT INTO annotators (id, name) VALUES (1, 'owner');

-- NULL until someone in a team is given the document.
ALTER TABLE work ADD COLUMN standing TEXT CHECK (standing IN ('open', 'finished', 'disputed', 'settled'));
-- How many people are to annotate it, and how many of those are still to be found.
ALTER TABLE work ADD COLUMN seats INTEGER NOT NULL DEFAULT 0;
ALTER TABLE work ADD COLUMN vacant INTEGER NOT NULL DEFAULT 0;
CREATE INDEX work_in_order ON work (state);
CREATE INDEX work_by_standing ON work (standing, vacant) WHERE standing NOT NULL;

-- One person's work on one document. Who has 'left' it unfinished no longer takes up a seat.
CREATE TABLE versions (
    document INTEGER NOT NULL,
    annotator INTEGER NOT NULL,
    state TEXT NOT NULL CHECK (state IN ('unseen', 'skipped', 'done', 'left')),
    revision INTEGER NOT NULL,
    spans TEXT NOT NULL,
    rejected TEXT NOT NULL,
    -- The newest label when it was finished.
    last_label INTEGER NOT NULL DEFAULT 0,
    UNIQUE (document, annotator)
) STRICT;
CREATE INDEX versions_by_annotator ON versions (annotator, state);

-- The labels that came after a document was finished, until someone has looked for them in it.
CREATE TABLE late_labels (document INTEGER, label INTEGER, PRIMARY KEY (document, label)) STRICT, WITHOUT ROWID;

-- Marks that were doubted as slips, and found right.
CREATE TABLE upheld (
    document INTEGER, start INTEGER, end INTEGER, label INTEGER, PRIMARY KEY (document, start, end, label)
) STRICT, WITHOUT ROWID;

-- The document that this one is an attachment of, and is reviewed with.
ALTER TABLE work ADD COLUMN mail INTEGER;
CREATE INDEX work_by_mail ON work (mail) WHERE mail NOT NULL;

-- The Word file, PDF, web page or mail that a document came from.
CREATE TABLE files (document INTEGER PRIMARY KEY, extension TEXT NOT NULL, encoding TEXT, bytes BLOB NOT NULL) STRICT;

CREATE TABLE reviews (
    document INTEGER PRIMARY KEY,
    revision INTEGER NOT NULL,
    -- A JSON list of {"start", "end", "label", "group"}, in the code points of `text`.
    masks TEXT NOT NULL,
    -- NULL unless just these masks are signed off.
    signature INTEGER,
    -- All that the reviewer was shown. A file has more than its document's text.
    text TEXT NOT NULL
) STRICT;

-- Rows are only ever added.
CREATE TABLE signatures (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    document INTEGER NOT NULL,
    annotator INTEGER NOT NULL,
    -- ISO 8601, in UTC.
    time TEXT NOT NULL,
    masks INTEGER NOT NULL,
    -- The SHA-256 hash of the text with its placeholders, in hex.
    checksum TEXT NOT NULL
) STRICT;
