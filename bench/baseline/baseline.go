// Package baseline is a feed service built by hand on Redis, as fast as it could be made.
//
//	post:ID          the body
//	posts:AUTHOR     list of ids, newest first
//	followers:FEED   set of users, and following:USER the reverse
//	inbox:USER       list of ids: the newest part of the timeline, without celebrities
//	celebrities      hash from a celebrity to a small number
//	stars:USER       bitmap of those numbers: the celebrities that the user follows
//	log:ids          string of all celebrities' posts, oldest first
//	log:bodies       the same, with each body in its record
//
// One shared log makes merging celebrities cost a reader two string reads,
// however many they follow. The merge itself is done by the client, whose time
// is not charged to the server.
package baseline

import (
	_ "embed"
	"encoding/binary"
	"slices"
	"strconv"
	"time"

	"feedline/bench/resp"
	"feedline/bench/rig"
	"feedline/bench/workload"
)

const (
	// An inbox is cut back to inboxEntries on one push in trimEvery.
	inboxEntries = 400
	trimEvery    = 16
	// trailerBytes ends each log record: id, celebrity number and body length, each 4 bytes, little-endian.
	trailerBytes = 12
)

var (
	//go:embed publish.lua
	publishText string
	//go:embed follow.lua
	followText string

	publishScript, followScript = newScript(publishText), newScript(followText)
)

// Data is a workload as the baseline stores it.
type Data struct {
	Celebrities int

	w         *workload.Workload
	body      func(id int) []byte
	followers *workload.Graph
	celebrity int     // followers from which an author is one
	numbers   []int32 // by user: the celebrity number, or 0
	// tails is how many log records each reader's page is expected to span. It is only a hint.
	tails []int
}

// New makes celebrities of the authors with at least threshold followers.
func New(w *workload.Workload, threshold int) *Data {
	d := &Data{w: w, body: w.Body, celebrity: threshold, followers: w.Following.Reversed(), numbers: make([]int32, w.Users), tails: slices.Repeat([]int{firstTail}, w.Users)}
	for user := range w.Users {
		if len(d.followers.Of(user)) >= threshold {
			d.Celebrities++
			d.numbers[user] = int32(d.Celebrities)
		}
	}
	return d
}

// PushOnly has no celebrities, so a page is one read of an inbox.
func PushOnly(w *workload.Workload) *Data { return New(w, w.Users+1) }

// Start runs each peer and fills it with what the scripts would have left, and then with more.
// The append-only log is turned on afterwards, which is quicker and ends in the same state.
func (d *Data) Start(r *rig.Rig, more ...rig.Batch) ([]*rig.Server, error) {
	peers, err := r.StartPeers("--appendfsync", "everysec", "--set-max-intset-entries", strconv.Itoa(d.celebrity))
	if err != nil {
		return nil, err
	}
	for _, peer := range peers {
		err := r.Send(peer, append([]rig.Batch{
			{Label: "posts", Count: d.w.History(), Item: d.loadPost},
			{Label: "users", Count: d.w.Users, Item: d.loadUser},
			{Label: "scripts", Count: 1, Item: d.finishLoading},
		}, more...)...)
		if err != nil {
			return nil, err
		}
		if err := startLog(peer); err != nil {
			return nil, err
		}
	}
	return peers, nil
}

func startLog(peer *rig.Server) error {
	if err := peer.Do("CONFIG", "SET", "appendonly", "yes"); err != nil {
		return err
	}
	return peer.Await("the append-only log", 50*time.Millisecond, func() (bool, error) {
		rewrites, err := peer.Info("aof_rewrite_in_progress", "aof_rewrite_scheduled")
		return rewrites == 0, err
	})
}

func (d *Data) loadPost(b *resp.Buffer, i int) {
	id := i + 1
	body := d.body(id)
	b.Begin("SET").Name("post:", id).Bytes(body).End()
	if number := d.numbers[d.w.Author(id)]; number > 0 {
		b.Begin("APPEND").Str("log:ids").Bytes(record(id, number, nil)).End()
		b.Begin("APPEND").Str("log:bodies").Bytes(record(id, number, body)).End()
	}
}

func record(id int, number int32, body []byte) []byte {
	record := slices.Clone(body)
	for _, field := range []int{id, int(number), len(body)} {
		record = binary.LittleEndian.AppendUint32(record, uint32(field))
	}
	return record
}

func (d *Data) loadUser(b *resp.Buffer, user int) {
	addAll(b, "SADD", "followers:", user, d.followers.Of(user))
	addAll(b, "SADD", "following:", user, d.w.Following.Of(user))
	addAll(b, "LPUSH", "posts:", user, d.w.PostsBy(user))
	if number := d.numbers[user]; number > 0 {
		b.Begin("HSET").Str("celebrities").Int(user).Int(int(number)).End()
	}
	pushed, stars := make([]int32, 0, len(d.w.Following.Of(user))), []byte(nil)
	for _, feed := range d.w.Following.Of(user) {
		number := d.numbers[feed]
		if number == 0 {
			pushed = append(pushed, feed)
			continue
		}
		if stars == nil {
			stars = make([]byte, d.Celebrities/8+1)
		}
		stars[number/8] |= 0x80 >> (number % 8)
	}
	if stars != nil {
		b.Begin("SET").Name("stars:", user).Bytes(stars).End()
	}
	length := len(pushed) * d.w.Posts
	if length > inboxEntries {
		length = inboxEntries + (length-inboxEntries)%trimEvery
	}
	addAll(b, "RPUSH", "inbox:", user, d.w.Newest(nil, pushed, length))
}

func addAll(b *resp.Buffer, command, prefix string, user int, members []int32) {
	if len(members) == 0 {
		return
	}
	b.Begin(command).Name(prefix, user)
	for _, member := range members {
		b.Int(int(member))
	}
	b.End()
}

func (d *Data) finishLoading(b *resp.Buffer, _ int) {
	b.Begin("SET").Str("last-id").Int(d.w.History()).End()
	for _, text := range scripts {
		b.Begin("SCRIPT").Str("LOAD", text).End()
	}
}

// Publish fans a post out in one script call.
func (*App) Publish(b *resp.Buffer, author int, body []byte) {
	publishScript.begin(b).Int(author).Bytes(body).End()
}

// Follow also backfills the user's inbox.
func (*App) Follow(b *resp.Buffer, user, feed int) {
	followScript.begin(b).Str("SADD").Int(user).Int(feed).End()
}

// Unfollow also purges the user's inbox.
func (*App) Unfollow(b *resp.Buffer, user, feed int) {
	followScript.begin(b).Str("SREM").Int(user).Int(feed).End()
}
