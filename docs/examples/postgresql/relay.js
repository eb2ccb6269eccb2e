// Keeps Feedline equal to the tables in DATABASE_URL; see docs/postgresql.md. It holds no state, and
// exits when either server fails, so run it under something that restarts it.
import { setTimeout as sleep } from "node:timers/promises";
import pg from "pg";
import { createClient, ErrorReply, MultiErrorReply, WatchError } from "redis";

const MAX_BATCH = 200; // well within the work that one Feedline transaction may do
// A body is cut just past Feedline's limit, so it is still refused. A far larger one would close the connection at every try.
const BODY_CUT = 1024 * 1024 + 1;
const IDLE_MS = 100;
const TURN_KEY = "relay:turn";

/**
 * A row of the outbox, with what the tables hold for it now. Ids and Unix milliseconds come as text.
 * @typedef {{ id: string, key: string } & (
 *   | { kind: "user", present: boolean }
 *   | { kind: "follow", present: boolean, other: string }
 *   | { kind: "post", present: false }
 *   | { kind: "post", present: true, author: string, body: string, created: string, edited: string | null }
 * )} Change
 */
const DUE_CHANGES = `
  SELECT o.id, o.kind, o.key, o.other, coalesce(u.id, f.follower, p.id) IS NOT NULL AS present, p.author, left(p.body, ${BODY_CUT}) AS body,
         round(extract(epoch FROM p.created_at) * 1000) AS created, round(extract(epoch FROM p.edited_at) * 1000) AS edited
  FROM (SELECT * FROM outbox WHERE due <= now() ORDER BY id LIMIT $1) o
  LEFT JOIN users u ON o.kind = 'user' AND u.id = o.key
  LEFT JOIN follows f ON o.kind = 'follow' AND f.follower = o.key AND f.followed = o.other
  LEFT JOIN posts p ON o.kind = 'post' AND p.id = o.key
  ORDER BY o.id`;

// The wait doubles from a second to about 17 minutes.
const POSTPONE = `
  UPDATE outbox SET error = $2, attempts = attempts + 1, due = now() + interval '1 second' * 2 ^ least(attempts, 10)
  WHERE id = $1`;

/**
 * The commands that bring Feedline up to date, whatever it has of the row so far.
 * @param {Change} change
 * @returns {string[][]}
 */
function commandsFor(change) {
  switch (change.kind) {
    case "user":
      return change.present ? [] : [["FERASE", change.key]];
    case "follow":
      return [[change.present ? "FFOLLOW" : "FUNFOLLOW", change.key, change.other]];
    case "post": {
      if (!change.present) return [["FDEL", change.key]];
      const publish = ["FPUBLISH", change.author, change.body, "ID", change.key, "AT", change.created];
      if (change.edited === null) return [publish];
      // The first edit is for a post that Feedline has, whose old body would fail the publish. The second is for one that it lacks.
      const edit = ["FEDIT", change.key, change.body, "AT", change.edited];
      return [edit, publish, edit];
    }
  }
}

const database = new pg.Client({ connectionString: process.env.DATABASE_URL, application_name: "relay" });
await database.connect();
const feedline = await createClient({ url: process.env.REDIS_URL, socket: { reconnectStrategy: false } }).connect();

/**
 * Delivers up to a number of changes, and returns how many to try next.
 * @param {number} limit
 * @returns {Promise<number>}
 */
async function deliver(limit) {
  // If any other batch lands between here and EXEC, what this one has read may be stale, and Feedline drops it.
  await feedline.watch(TURN_KEY);
  /** @type {{ rows: Change[] }} */
  const { rows } = await database.query(DUE_CHANGES, [limit]);
  if (rows.length === 0) {
    await feedline.unwatch();
    return sleep(IDLE_MS, MAX_BATCH);
  }

  const batch = feedline.multi().incr(TURN_KEY);
  for (const command of rows.flatMap(commandsFor)) batch.addCommand(command);
  try {
    await batch.exec();
  } catch (error) {
    if (error instanceof WatchError) return limit;
    if (!(error instanceof ErrorReply)) throw error;
    if (rows.length > 1) return Math.ceil(rows.length / 2); // close in on the row that is refused
    await feedline.incr(TURN_KEY); // throws if Feedline takes no writes at all, which is not this row's fault
    const [cause] = error instanceof MultiErrorReply ? error.errors() : [error];
    await database.query(POSTPONE, [rows[0].id, cause.message]);
    return 1;
  }
  // By id and never by range: a transaction that is still open may hold a lower one.
  await database.query("DELETE FROM outbox WHERE id = ANY($1)", [rows.map((row) => row.id)]);
  return Math.min(2 * limit, MAX_BATCH);
}

for (let limit = MAX_BATCH; ; ) limit = await deliver(limit);
