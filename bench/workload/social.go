package workload

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"math/rand/v2"
	"strconv"

	"feedline/bench/load"
	"feedline/bench/resp"
)

const (
	// ShownActors is how many actors a notification group names.
	ShownActors = 3
	// MinJSONBytes has room for a body's id and author.
	MinJSONBytes = 100

	bodyStart = `{"id":"`
	uuidBytes = 36
)

// SocialApp is how an application with likes and notifications talks to one kind of server.
type SocialApp interface {
	// Page reads a first page with counts and the reader's own likes, and decodes it if into is set.
	Page(b *resp.Buffer, reader int, into *[]Entry) load.Op
	// Notifications reads a first page of groups, and decodes it if into is set.
	Notifications(b *resp.Buffer, user int, into *[]Group) load.Op
	// Like also notifies the author. Its first reply is 1 if the like is new, and else 0.
	Like(b *resp.Buffer, like Like, author int)
	Publish(b *resp.Buffer, author int, id string, body []byte)
}

// Entry is a post as a page shows it.
type Entry struct {
	ID, Body string
	Likes    int
	Mine     bool
}

// Group is the notification of one post's likes.
type Group struct {
	ID     string
	Size   int
	Actors []string
}

// UUID gives the id of a post: a version 4 UUID that follows from its number.
func UUID(post int) string {
	var random rand.PCG
	random.Seed(uint64(post), 3)
	var raw [16]byte
	binary.BigEndian.PutUint64(raw[:], random.Uint64())
	binary.BigEndian.PutUint64(raw[8:], random.Uint64())
	raw[6], raw[8] = raw[6]&0x0f|0x40, raw[8]&0x3f|0x80
	text := make([]byte, 0, uuidBytes+1)
	for _, part := range [][]byte{raw[:4], raw[4:6], raw[6:8], raw[8:10], raw[10:]} {
		text = append(hex.AppendEncode(text, part), '-')
	}
	return string(text[:uuidBytes])
}

// JSONBody gives a post's body as a JSON object of BodyBytes that holds its id, its author and random text.
func (w *Workload) JSONBody(post, author int) []byte {
	body := append(append(make([]byte, 0, w.BodyBytes), bodyStart...), UUID(post)...)
	body = append(strconv.AppendInt(append(body, `","author":`...), int64(author), 10), `,"text":"`...)
	start := len(body)
	body = append(body, w.Body(post)[:w.BodyBytes-start-len(`"}`)]...)
	for i := start; i < len(body); i++ {
		if body[i] == '"' || body[i] == '\\' {
			body[i] = ' '
		}
	}
	return append(body, `"}`...)
}

// IDInBody gives the id that a JSONBody holds.
func IDInBody(body []byte) string {
	id, _, _ := bytes.Cut(bytes.TrimPrefix(body, []byte(bodyStart)), []byte(`"`))
	return string(id)
}

// SocialFeedline is the SocialApp that sends Feedline's commands.
type SocialFeedline struct {
	// NotifyOption sends FREACT with NOTIFY, and not FREACT and FNOTIFY.
	NotifyOption bool
}

func (SocialFeedline) Page(b *resp.Buffer, reader int, into *[]Entry) load.Op {
	b.Begin("FTIMELINE").Int(reader).Str("WITHCOUNTS").End()
	return decodePage(into, decodeEntry)
}

func (SocialFeedline) Notifications(b *resp.Buffer, user int, into *[]Group) load.Op {
	b.Begin("FNOTIFICATIONS").Int(user).End()
	return decodePage(into, decodeGroup)
}

func (f SocialFeedline) Like(b *resp.Buffer, like Like, author int) {
	id := UUID(like.Post)
	b.Begin("FREACT").Int(like.User).Str(id, "like")
	if f.NotifyOption {
		b.Str("NOTIFY").End()
		return
	}
	b.End()
	b.Begin("FNOTIFY").Int(author).Int(like.User).Str("like", id).End()
}

func (SocialFeedline) Publish(b *resp.Buffer, author int, id string, body []byte) {
	b.Begin("FPUBLISH").Int(author).Bytes(body).Str("ID", id).End()
}

func decodePage[T Entry | Group](into *[]T, decode func(*resp.Replies) T) load.Op {
	if into == nil {
		return load.Op{}
	}
	return load.Op{Then: func(_ *resp.Buffer, reply resp.Replies) load.Op {
		reply.Array()
		reply.Skip(2) // cursors
		for range reply.Array() {
			*into = append(*into, decode(&reply))
		}
		return load.Op{}
	}}
}

func decodeEntry(reply *resp.Replies) (e Entry) {
	reply.Array()
	e.ID = string(reply.Bulk())
	reply.Skip(2) // author and time
	e.Body = string(reply.Bulk())
	for range reply.Array() / 2 {
		switch string(reply.Bulk()) {
		case "counts":
			for range reply.Array() / 2 {
				if kind, count := string(reply.Bulk()), reply.Integer(); kind == "like" {
					e.Likes = count
				}
			}
		case "mine":
			for range reply.Array() {
				e.Mine = string(reply.Bulk()) == "like" || e.Mine
			}
		default:
			reply.Skip(1)
		}
	}
	return e
}

func decodeGroup(reply *resp.Replies) Group {
	fields := reply.Array()
	reply.Skip(1) // verb
	g := Group{ID: string(reply.Bulk()), Size: reply.Integer(), Actors: reply.Strings()}
	reply.Skip(fields - 4)
	return g
}
