package baseline

import (
	_ "embed"

	"feedline/bench/load"
	"feedline/bench/resp"
	"feedline/bench/rig"
	"feedline/bench/workload"
)

var (
	//go:embed like.lua
	likeText string
	//go:embed notifications.lua
	notificationsText string

	likeScript          = newScript(likeText)
	notificationsScript = newScript(notificationsText)
	ownLikesScript      = newScript(`local ids = redis.call('LRANGE', 'inbox:' .. ARGV[1], '0', PAGE - 1)
return #ids > 0 and redis.call('SMISMEMBER', 'liked:' .. ARGV[1], unpack(ids)) or ids`)
)

// StartSocial runs each peer and fills it with a ledger's history. It adds these keys:
//
//	ids            hash from a post's UUID to its id, so that inboxes and sets hold small numbers
//	liked:USER     set of ids
//	counts:ID      hash with the field "like"
//	likers:UUID    list of users, newest first
//	groups:AUTHOR  sorted set of UUIDs, by the time of the latest like
func StartSocial(r *rig.Rig, l *workload.Ledger) ([]*rig.Server, error) {
	d, likes, liked := PushOnly(l.Workload), l.LikesByPost(), make([][]int32, l.Users)
	d.body = func(id int) []byte { return l.JSONBody(id, l.Author(id)) }
	for _, like := range l.Likes {
		liked[like.User] = append(liked[like.User], int32(like.Post))
	}
	return d.Start(r,
		rig.Batch{Label: "ids and likes", Count: l.History(), Item: func(b *resp.Buffer, i int) { loadLikes(b, i+1, l.Author(i+1), likes[i+1]) }},
		rig.Batch{Label: "own likes", Count: l.Users, Item: func(b *resp.Buffer, user int) { addAll(b, "SADD", "liked:", user, liked[user]) }},
	)
}

func loadLikes(b *resp.Buffer, id, author int, likes []workload.Like) {
	uuid := workload.UUID(id)
	b.Begin("HSET").Str("ids", uuid).Int(id).End()
	if len(likes) == 0 {
		return
	}
	b.Begin("HSET").Name("counts:", id).Str("like").Int(len(likes)).End()
	b.Begin("ZADD").Name("groups:", author).Int(likes[len(likes)-1].Sent).Str(uuid).End()
	b.Begin("LPUSH").Str("likers:" + uuid)
	for _, like := range likes {
		b.Int(like.User)
	}
	b.End()
}

// Social is the workload.SocialApp that uses the baseline.
type Social struct {
	// Name says how a page finds the reader's own likes.
	Name     string
	scripted bool
}

// SocialMethods are the ways to read a page. SMISMEMBER needs the page's ids, so it takes a script or a second round trip.
var SocialMethods = []Social{{"SMISMEMBER in a script", true}, {"SMISMEMBER afterwards", false}}

func (s Social) Page(b *resp.Buffer, reader int, into *[]workload.Entry) load.Op {
	sortPage(b, reader).Str("GET", "counts:*->like").End()
	if s.scripted {
		ownLikesScript.begin(b).Int(reader).End()
		if into == nil {
			return load.Op{}
		}
	}
	return load.Op{Then: func(b *resp.Buffer, replies resp.Replies) load.Op {
		entries := replies.Array() / 3
		if entries == 0 {
			return load.Op{}
		}
		b.Begin("SMISMEMBER").Name("liked:", reader)
		for range entries {
			b.Bytes(replies.Bulk())
			body, likes := replies.Bulk(), replies.Number()
			if into != nil {
				*into = append(*into, workload.Entry{ID: workload.IDInBody(body), Body: string(body), Likes: likes})
			}
		}
		if s.scripted { // the answer is here already, so the command is left unsent
			return markOwn(into).Then(b, replies)
		}
		b.End()
		return markOwn(into)
	}}
}

func markOwn(into *[]workload.Entry) load.Op {
	if into == nil {
		return load.Op{}
	}
	return load.Op{Then: func(_ *resp.Buffer, replies resp.Replies) load.Op {
		for i := range replies.Array() {
			(*into)[i].Mine = replies.Integer() == 1
		}
		return load.Op{}
	}}
}

func (Social) Notifications(b *resp.Buffer, user int, into *[]workload.Group) load.Op {
	notificationsScript.begin(b).Int(user).End()
	if into == nil {
		return load.Op{}
	}
	return load.Op{Then: func(_ *resp.Buffer, reply resp.Replies) load.Op {
		for range reply.Array() / 4 {
			*into = append(*into, workload.Group{ID: string(reply.Bulk()), Size: reply.Integer(), Actors: reply.Strings()})
			reply.Skip(1) // time
		}
		return load.Op{}
	}}
}

func (Social) Like(b *resp.Buffer, like workload.Like, author int) {
	likeScript.begin(b).Int(like.User).Str(workload.UUID(like.Post)).Int(author).Int(like.Sent).End()
}

func (Social) Publish(b *resp.Buffer, author int, id string, body []byte) {
	publishScript.begin(b).Int(author).Bytes(body).Str(id).End()
}
