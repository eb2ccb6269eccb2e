-- Stands in for your app's own tables. The relay needs ids that are never used again,
-- and foreign keys that take a user's rows with them.

CREATE TABLE users (
    id   bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name text NOT NULL
);

CREATE TABLE follows (
    follower bigint REFERENCES users ON DELETE CASCADE,
    followed bigint REFERENCES users ON DELETE CASCADE,
    PRIMARY KEY (follower, followed)
);
CREATE INDEX ON follows (followed);

CREATE TABLE posts (
    id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    author     bigint NOT NULL REFERENCES users ON DELETE CASCADE,
    body       text NOT NULL,
    created_at timestamptz(3) NOT NULL DEFAULT now(),
    edited_at  timestamptz(3)
);
CREATE INDEX ON posts (author);
