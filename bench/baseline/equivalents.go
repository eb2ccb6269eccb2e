package baseline

import (
	"slices"
	"strconv"
	"time"

	"feedline/bench/resp"
)

// An equivalent appends what an app on Redis would send in place of a feed command with the arguments a.
// It keeps the same data, but applies no mutes or blocks to what it reads.
type equivalent func(b *resp.Buffer, a []string)

var (
	unreadScript = newScript(`return redis.call('LPOS', 'inbox:' .. ARGV[1], redis.call('HGET', 'seen', ARGV[1]) or '')`)
	seenScript   = newScript(`return redis.call('HSET', 'seen', ARGV[1], redis.call('LINDEX', 'inbox:' .. ARGV[1], '0') or '')`)
	editScript   = newScript(`return redis.call('SET', 'post:' .. redis.call('HGET', 'ids', ARGV[1]), ARGV[2], 'XX')`)
	// A deleted post stays in inboxes, and readers skip its missing body.
	deleteScript = newScript(`local id = redis.call('HGET', 'ids', ARGV[1])
return id and redis.call('HDEL', 'ids', ARGV[1]) + redis.call('DEL', 'post:' .. id, 'counts:' .. id)`)
	reactScript = newScript(`local user, id, kind = ARGV[1], ARGV[2], ARGV[3]
if redis.call('ZADD', 'reactors:' .. id .. ':' .. kind, 'NX', ARGV[4], user) == 0 then return 0 end
redis.call('ZADD', 'reacted:' .. user .. ':' .. kind, ARGV[4], id)
return redis.call('HINCRBY', 'counts:' .. id, kind, '1')`)
	unreactScript = newScript(`local user, id, kind = ARGV[1], ARGV[2], ARGV[3]
if redis.call('ZREM', 'reactors:' .. id .. ':' .. kind, user) == 0 then return 0 end
redis.call('ZREM', 'reacted:' .. user .. ':' .. kind, id)
return redis.call('HINCRBY', 'counts:' .. id, kind, '-1')`)
	unnotifyScript = newScript(`local likers = 'likers:' .. ARGV[2]
redis.call('LREM', likers, '1', ARGV[3])
return redis.call('EXISTS', likers) == 0 and redis.call('ZREM', 'groups:' .. ARGV[1], ARGV[2])`)
)

var equivalents = map[string]equivalent{
	"FTIMELINE": timeline,
	"FRANK": func(b *resp.Buffer, a []string) {
		send(b, "SORT_RO", "inbox:"+a[0], "BY", "counts:*->like", "DESC", "LIMIT", "0", "20", "GET", "#", "GET", "post:*")
	},
	"FUNREAD": func(b *resp.Buffer, a []string) {
		if len(a) == 1 {
			unreadScript.begin(b).Str(a[0]).End()
			return
		}
		send(b, "ZCOUNT", "groups:"+a[0], "0", "+inf")
	},
	"FSEEN": func(b *resp.Buffer, a []string) { seenScript.begin(b).Str(a[0]).End() },

	"FGET": func(b *resp.Buffer, a []string) {
		b.Begin("MGET")
		for _, id := range a {
			b.Str("post:" + id)
		}
		b.End()
	},
	"FCOUNTS": func(b *resp.Buffer, a []string) {
		for _, id := range a {
			send(b, "HGETALL", "counts:"+id)
		}
	},
	"FPOSTS":   func(b *resp.Buffer, a []string) { withBodies(b, "posts:"+a[0], "0", "20") },
	"FREPLIES": func(b *resp.Buffer, a []string) { withBodies(b, "replies:"+a[0], "0", "20") },
	"FPUBLISH": publish,
	"FEDIT":    func(b *resp.Buffer, a []string) { editScript.begin(b).Str(a...).End() },
	"FDEL":     func(b *resp.Buffer, a []string) { deleteScript.begin(b).Str(a...).End() },
	"FSCORE":   func(b *resp.Buffer, a []string) { send(b, "HSET", "scores", a[0], a[1]) },
	"FREPOST": func(b *resp.Buffer, a []string) {
		reactScript.begin(b).Str(a[0], a[1], "reposts", now()).End()
		publishScript.begin(b).Str(a[0], a[1], a[0]+":"+a[1]).End()
	},
	"FUNREPOST": func(b *resp.Buffer, a []string) {
		unreactScript.begin(b).Str(a[0], a[1], "reposts").End()
		deleteScript.begin(b).Str(a[0] + ":" + a[1]).End()
	},

	"FREACT":    func(b *resp.Buffer, a []string) { reactScript.begin(b).Str(a...).Str(now()).End() },
	"FUNREACT":  func(b *resp.Buffer, a []string) { unreactScript.begin(b).Str(a...).End() },
	"FREACTORS": func(b *resp.Buffer, a []string) { send(b, "ZREVRANGE", "reactors:"+a[0]+":"+a[1], "0", "19") },
	"FREACTED":  func(b *resp.Buffer, a []string) { withBodies(b, "reacted:"+a[0]+":"+a[1], "0", "20") },

	"FFOLLOW":    changeFollows("SADD"),
	"FUNFOLLOW":  changeFollows("SREM"),
	"FFOLLOWING": someOf("following:"),
	"FFOLLOWERS": someOf("followers:"),
	"FRELATION": func(b *resp.Buffer, a []string) {
		for _, set := range []string{"following:", "followers:", "muted:", "blocked:"} {
			send(b, "SISMEMBER", set+a[0], a[1])
		}
		send(b, "SISMEMBER", "blocked:"+a[1], a[0])
	},
	"FSTATS": func(b *resp.Buffer, a []string) {
		send(b, "SCARD", "followers:"+a[0])
		send(b, "SCARD", "following:"+a[0])
		send(b, "LLEN", "posts:"+a[0])
	},
	"FLISTADD": func(b *resp.Buffer, a []string) { b.Begin("SADD").Str("list:" + a[0] + ":" + a[1]).Str(a[2:]...).End() },
	"FLISTREM": func(b *resp.Buffer, a []string) { b.Begin("SREM").Str("list:" + a[0] + ":" + a[1]).Str(a[2:]...).End() },
	"FLISTS":   func(b *resp.Buffer, a []string) { send(b, "SMEMBERS", "list:"+a[0]+":"+a[1]) },

	"FMUTE":   func(b *resp.Buffer, a []string) { send(b, "SADD", "muted:"+a[0], a[1]) },
	"FUNMUTE": func(b *resp.Buffer, a []string) { send(b, "SREM", "muted:"+a[0], a[1]) },
	"FBLOCK": func(b *resp.Buffer, a []string) {
		send(b, "SADD", "blocked:"+a[0], a[1])
		followScript.begin(b).Str("SREM", a[0], a[1]).End()
		followScript.begin(b).Str("SREM", a[1], a[0]).End()
	},
	"FUNBLOCK": func(b *resp.Buffer, a []string) { send(b, "SREM", "blocked:"+a[0], a[1]) },
	"FMUTED":   someOf("muted:"),
	"FBLOCKED": someOf("blocked:"),

	"FNOTIFY": func(b *resp.Buffer, a []string) {
		send(b, "LPUSH", "likers:"+group(a[0], a[2], a[3]), a[1])
		send(b, "ZADD", "groups:"+a[0], now(), group(a[0], a[2], a[3]))
	},
	"FUNNOTIFY": func(b *resp.Buffer, a []string) {
		unnotifyScript.begin(b).Str(a[0], group(a[0], a[2], a[3]), a[1]).End()
	},
	"FMARKREAD":      func(b *resp.Buffer, a []string) { send(b, "SADD", "read:"+a[0], group(a[0], a[1], a[2])) },
	"FNOTIFICATIONS": func(b *resp.Buffer, a []string) { notificationsScript.begin(b).Str(a[0]).End() },
}

// HasEquivalent says whether Translate knows a feed command.
func HasEquivalent(command string) bool { return equivalents[command] != nil }

// Translate turns a writer of feed commands into one of their obvious equivalents on Redis.
func Translate(item func(b *resp.Buffer, i int)) func(b *resp.Buffer, i int) {
	var original resp.Buffer
	return func(b *resp.Buffer, i int) {
		original.Reset()
		item(&original, i)
		for requests := resp.Replies(original.Data); len(requests) > 0; {
			words := requests.Strings()
			equivalents[words[0]](b, words[1:])
		}
	}
}

func send(b *resp.Buffer, command string, arguments ...string) {
	b.Begin(command).Str(arguments...).End()
}

func now() string { return strconv.FormatInt(time.Now().UnixMilli(), 10) }

func group(user, verb, object string) string { return user + ":" + verb + ":" + object }

func withBodies(b *resp.Buffer, key, offset, count string) {
	send(b, "SORT_RO", key, "BY", "nosort", "LIMIT", offset, count, "GET", "#", "GET", "post:*")
}

// someOf takes a page's worth of a set. SSCAN would send all of a compact set, whatever its COUNT.
func someOf(prefix string) equivalent {
	return func(b *resp.Buffer, a []string) { send(b, "SRANDMEMBER", prefix+a[0], "20") }
}

func changeFollows(change string) equivalent {
	return func(b *resp.Buffer, a []string) {
		for _, feed := range a[1:] {
			followScript.begin(b).Str(change, a[0], feed).End()
		}
	}
}

// option gives the word after an option's name, or else a default.
func option(options []string, name, otherwise string) string {
	if at := slices.Index(options, name); at >= 0 {
		return options[at+1]
	}
	return otherwise
}

func timeline(b *resp.Buffer, a []string) {
	switch inbox := "inbox:" + a[0]; {
	case slices.Contains(a, "IDS"):
		send(b, "LRANGE", inbox, "0", "19")
	case slices.Contains(a, "BEFORE"):
		withBodies(b, inbox, "20", "20")
	default:
		withBodies(b, inbox, "0", option(a, "COUNT", "20"))
	}
}

func publish(b *resp.Buffer, a []string) {
	publishScript.begin(b).Str(a[0], a[1], option(a[2:], "ID", ""), option(a[2:], "REPLYTO", "")).End()
}
