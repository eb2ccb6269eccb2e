-- Fills the example's tables, and defines traffic for them.
SELECT setseed(0.5);
INSERT INTO users (name) SELECT 'user ' || n FROM generate_series(1, 60) n;
INSERT INTO follows SELECT a.id, b.id FROM users a, users b WHERE random() < 0.15;
INSERT INTO posts (author, body, created_at, edited_at)
SELECT 1 + floor(random() * 60), 'old é ' || n, now() - interval '1 minute' * floor(1 + random() * 2000), CASE WHEN n % 9 = 0 THEN now() END
FROM generate_series(1, 3000) n;

CREATE TABLE traffic_ends ();
CREATE SEQUENCE traffic_writes;

-- Writes until traffic_ends has a row. Each transaction lingers, so that those of several callers commit out of order.
CREATE PROCEDURE traffic(seed float) LANGUAGE plpgsql AS $$
DECLARE
    a bigint;
    b bigint;
    post bigint;
    choice float;
BEGIN
    PERFORM setseed(seed);
    WHILE NOT EXISTS (SELECT FROM traffic_ends) LOOP
        a = (SELECT id FROM users ORDER BY random() LIMIT 1);
        b = (SELECT id FROM users ORDER BY random() LIMIT 1);
        post = (SELECT id FROM posts WHERE author = a ORDER BY id DESC OFFSET floor(random() * 3) LIMIT 1);
        choice = random();
        BEGIN
            CASE
            WHEN choice < 0.35 THEN INSERT INTO posts (author, body) VALUES (a, 'new ' || choice);
            WHEN choice < 0.55 THEN UPDATE posts SET body = 'edited ' || choice WHERE id = post;
            WHEN choice < 0.65 THEN DELETE FROM posts WHERE id = post;
            WHEN choice < 0.85 THEN INSERT INTO follows VALUES (a, b);
            WHEN choice < 0.90 THEN UPDATE follows SET followed = b WHERE follower = a AND followed = (SELECT min(followed) FROM follows WHERE follower = a);
            WHEN choice < 0.995 THEN DELETE FROM follows WHERE follower = a AND followed = (SELECT max(followed) FROM follows WHERE follower = a);
            ELSE DELETE FROM users WHERE id = a; INSERT INTO users (name) VALUES ('newcomer');
            END CASE;
        EXCEPTION WHEN foreign_key_violation OR unique_violation OR deadlock_detected THEN -- another caller came first
        END;
        PERFORM pg_sleep(random() * 0.02), nextval('traffic_writes');
        IF random() < 0.05 THEN ROLLBACK; ELSE COMMIT; END IF;
    END LOOP;
END $$;
