"""The database schema, as the scripts that build it."""

# Script k migrates the schema from version k to k + 1. Append new scripts; never edit a released one.
MIGRATIONS = (
    """
    CREATE TABLE owner (token TEXT NOT NULL);
    CREATE TABLE studies (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        survey TEXT NOT NULL,
        state TEXT NOT NULL CHECK (state IN ('draft', 'open', 'closed')),
        link TEXT NOT NULL UNIQUE,
        revision INTEGER NOT NULL DEFAULT 0,
        last_number INTEGER NOT NULL DEFAULT 0
    );
    CREATE TABLE respondents (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        study INTEGER NOT NULL REFERENCES studies ON DELETE CASCADE,
        number INTEGER NOT NULL,
        token TEXT NOT NULL UNIQUE,
        label TEXT,  -- Who was invited; NULL for somebody who came by the open link.
        joined INTEGER NOT NULL,
        background TEXT NOT NULL DEFAULT '{}',
        background_stamp INTEGER NOT NULL DEFAULT 0,
        review TEXT,  -- What the review step showed. From then on, answers are revisions.
        finished INTEGER NOT NULL DEFAULT 0,
        UNIQUE (study, number)
    );
    CREATE INDEX arrivals ON respondents (study, joined);
    CREATE TABLE answers (
        respondent INTEGER NOT NULL REFERENCES respondents ON DELETE CASCADE,
        comparison INTEGER NOT NULL,
        a INTEGER NOT NULL,
        b INTEGER NOT NULL CHECK (a < b),
        first_value REAL,  -- Item a over item b, whichever side each was shown on; NULL if skipped.
        value REAL,  -- The same, after any revision.
        stamp INTEGER NOT NULL,
        PRIMARY KEY (respondent, comparison, a, b)
    ) WITHOUT ROWID;
    """,
    """
    ALTER TABLE studies ADD COLUMN creation_key TEXT;  -- Equal for a repeated submission of one form.
    CREATE UNIQUE INDEX creations ON studies (creation_key);
    ALTER TABLE respondents ADD COLUMN excluded INTEGER NOT NULL DEFAULT 0;  -- From results, not from exports.
    ALTER TABLE respondents ADD COLUMN plan TEXT;  -- The [comparison, a, b] to ask, as JSON.
    ALTER TABLE answers ADD COLUMN withdrawn INTEGER NOT NULL DEFAULT 0;  -- Then `stamp` is the withdrawal's.
    ALTER TABLE respondents ADD COLUMN review_closed INTEGER NOT NULL DEFAULT 0;
    UPDATE respondents SET review_closed = finished;
    CREATE TABLE extremes (  -- Best-worst design.
        respondent INTEGER NOT NULL REFERENCES respondents ON DELETE CASCADE,
        comparison INTEGER NOT NULL,
        best INTEGER,  -- An item index; NULL if skipped.
        worst INTEGER,
        stamp INTEGER NOT NULL,
        PRIMARY KEY (respondent, comparison)
    ) WITHOUT ROWID;
    """,
)
