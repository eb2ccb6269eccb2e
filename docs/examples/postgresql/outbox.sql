-- A row of the outbox says that a user, a follow or a post has changed, and not how.
CREATE TABLE outbox (
    id       bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    kind     text NOT NULL CHECK (kind IN ('user', 'follow', 'post')),
    key      bigint NOT NULL, -- the id, or the follower
    other    bigint,          -- who is followed
    queued   timestamptz NOT NULL DEFAULT now(),
    due      timestamptz NOT NULL DEFAULT '-infinity',
    attempts integer NOT NULL DEFAULT 0,
    error    text
);

-- The arguments are the kind, and the names of the key's columns. An update may change the key, so both rows count.
CREATE FUNCTION note_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO outbox (kind, key, other)
    SELECT DISTINCT TG_ARGV[0], (version ->> TG_ARGV[1])::bigint, (version ->> TG_ARGV[2])::bigint
    FROM unnest(ARRAY[to_jsonb(OLD), to_jsonb(NEW)]) AS version
    WHERE version IS NOT NULL;
    RETURN NULL;
END $$;

CREATE TRIGGER note_change AFTER DELETE ON users
    FOR EACH ROW EXECUTE FUNCTION note_change('user', 'id');
CREATE TRIGGER note_change AFTER INSERT OR UPDATE OR DELETE ON follows
    FOR EACH ROW EXECUTE FUNCTION note_change('follow', 'follower', 'followed');
CREATE TRIGGER note_change AFTER INSERT OR UPDATE OF id, author, body OR DELETE ON posts
    FOR EACH ROW EXECUTE FUNCTION note_change('post', 'id');

-- Feedline ignores an edit that is dated before the last. now() is when a transaction began, so it can go back.
CREATE FUNCTION date_edit() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    NEW.edited_at = greatest(OLD.edited_at, now());
    RETURN NEW;
END $$;

CREATE TRIGGER date_edit BEFORE UPDATE OF body ON posts
    FOR EACH ROW EXECUTE FUNCTION date_edit();

-- Fills an empty Feedline, for the first load or a rebuild. Oldest first is the order that Feedline takes fastest.
CREATE PROCEDURE load_feedline() LANGUAGE sql AS $$
    INSERT INTO outbox (kind, key, other) SELECT 'follow', follower, followed FROM follows;
    INSERT INTO outbox (kind, key) SELECT 'post', id FROM posts ORDER BY created_at, id;
$$;
