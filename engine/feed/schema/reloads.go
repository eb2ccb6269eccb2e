package schema

import (
	"slices"

	"feedline/engine/feed/record"
)

// A write that changes who may see posts is an alteration. It changes no copy of them. Memory hears
// of it at once, and judges again the inboxes that it may concern. Clients are told to reload through the change
// logs of the feeds that hold those posts, their reposts and the replies that inherit their audience.

const (
	spaceTies = 'F' // post, user: they have had a notification group tied to another's post

	jobReloadAccount jobKind = 5
	jobReloadPost    jobKind = 6
	jobReloadReplies jobKind = 7
	jobTies          jobKind = 8

	// maxToldFeeds bounds a job's record. A feed past it is told once for each post.
	maxToldFeeds = 256
)

var _ = define(table{
	spaces: []byte{spaceTies}, cached: onRead,
	jobs: map[jobKind]sweeper{
		jobReloadAccount: {
			prefixes: func(j *job) []record.Bytes {
				return []record.Bytes{j.user.key(sectionOnlyPosts), FeedTimeline(j.user.ID).prefix()}
			},
			sweep: reloadOwnPost, perAccount: true, freeKeys: 3,
		},
		jobReloadPost: {
			prefixes: func(j *job) []record.Bytes { return []record.Bytes{RepostsOf(j.post).prefix()} },
			sweep: func(tx *Tx, j *job, key []byte, value *record.Decoder) {
				logReload(tx, j.reload(), j.user.ID, decodeItemAt(key, value).Author)
			},
		},
		jobReloadReplies: {
			prefixes: func(j *job) []record.Bytes { return []record.Bytes{RepliesTo(j.post).prefix()} },
			sweep:    reloadReply,
		},
		jobTies: {
			prefixes: func(j *job) []record.Bytes { return []record.Bytes{record.Key(spaceTies).U64(j.post)} },
			sweep: func(tx *Tx, j *job, key []byte, _ *record.Decoder) {
				if user := record.Decode(key[timelinePrefixBytes:]).U32(); user != 0 {
					tx.affect(Accounts.Draft(tx, user), GroupsChanged)
				}
				if !tx.Has(postKey(j.post)) {
					tx.delete(key)
				}
			},
		},
	},
})

// reload is the kind of change that a job logs.
func (j *job) reload() ChangeKind { return ChangeKind(j.erasedAt) }

// Alteration tells memory whose posts may now be judged otherwise.
type Alteration struct {
	Account uint32
	// Kind is whom it concerns: all readers, those who do not follow the account or, for an edit, those who filter words.
	Kind ChangeKind
}

func (tx *Tx) alter(kind ChangeKind, account uint32) {
	tx.effects.Alterations = append(tx.effects.Alterations, Alteration{account, kind})
}

// alterPost notes an alteration of all the accounts by which a post reaches readers.
func (tx *Tx) alterPost(kind ChangeKind, p *Post) {
	tx.alter(kind, p.Author)
	for _, feed := range p.To {
		tx.alter(kind, feed)
	}
}

// logReload has a feed's followers reload, because of an author's posts.
func logReload(tx *Tx, kind ChangeKind, author, feed uint32) {
	c := Change{Kind: kind, Arrival: Position{tx.state.Clock, tx.NextSeq()}, at: tx.Now, Item: Item{Author: author}}
	tx.set(changesPrefix(feed).U64(c.Arrival.Seq), c.append(tx.value()))
	tx.effects.Reloads = append(tx.effects.Reloads, Reload{kind, author, feed})
}

// Reload is one that has been logged for a feed.
type Reload struct {
	Kind         ChangeKind
	Author, Feed uint32
}

func reloadAccount(tx *Tx, user *Draft, kind ChangeKind) {
	tx.alter(kind, user.ID)
	if logReload(tx, kind, user.ID, user.ID); user.Posts > 0 {
		tx.startJob(job{kind: jobReloadAccount, user: user.Incarnation, erasedAt: uint64(kind)})
	}
}

func reloadOwnPost(tx *Tx, j *job, key []byte, value *record.Decoder) {
	var seq uint64
	if key[0] == spaceOwned {
		seq = record.Decode(key[ownedPrefixBytes+1:]).U64()
	} else if it := decodeItemAt(key, value); it.Author == j.user.ID && !it.Is(IsRepost) {
		seq = it.Seq
	}
	p := Posts.Head(&tx.Reader, seq)
	if p == nil {
		return
	}
	tx.work -= p.BodyBytes / bodyBytesPerWork
	for _, feed := range p.To {
		if i, told := slices.BinarySearch(j.told, feed); !told {
			tx.work--
			if logReload(tx, j.reload(), p.Author, feed); len(j.told) < maxToldFeeds {
				j.told = slices.Insert(j.told, i, feed)
			}
		}
	}
	reloadDependents(tx, j.reload(), p)
}

// reloadDependents tells those whom a post reaches by a repost or a notification.
func reloadDependents(tx *Tx, kind ChangeKind, p *Post) {
	if new(Counts.Get(&tx.Reader, p.Seq)).Of(KindReposts) > 0 {
		tx.startJob(job{kind: jobReloadPost, user: Incarnation{ID: p.Author}, post: p.Seq, erasedAt: uint64(kind)})
	}
	noteTies(tx, p)
}

// reloadPost tells all whom a post reaches.
func reloadPost(tx *Tx, p *Post) {
	if tx.alterPost(ChangeReload, p); !p.Is(IsOnly) {
		logReload(tx, ChangeReload, p.Author, p.Author)
	}
	for _, feed := range p.To {
		logReload(tx, ChangeReload, p.Author, feed)
	}
	reloadDependents(tx, ChangeReload, p)
}

// reloadReplies tells those who are shown the replies that may inherit a post's audience.
func reloadReplies(tx *Tx, p *Post) {
	if p.Is(Restricted|Retagged) && Counts.Get(&tx.Reader, p.Seq).Children > 0 {
		tx.startJob(job{kind: jobReloadReplies, post: p.Seq})
	}
}

func reloadReply(tx *Tx, _ *job, key []byte, value *record.Decoder) {
	if it := decodeItemAt(key, value); it.Is(Inherits | Retagged) {
		if p := Posts.Remembered(&tx.Reader, it.Seq); p != nil {
			if p.Flags&(Inherits|Gone) == Inherits {
				reloadPost(tx, p)
			}
			reloadReplies(tx, p)
		}
	}
}

// tie notes that a user has a notification group that shows only while they are shown a post.
func tie(tx *Tx, user uint32, p *Post) {
	if user == p.Author {
		return
	}
	if tx.set(tieKey(p.Seq, user), nil); p.Notified.Before == 0 {
		tx.set(tieKey(p.Seq, 0), nil)
	}
}

func tieKey(post uint64, user uint32) record.Bytes { return record.Key(spaceTies).U64(post).U32(user) }

// mayHaveTies spares most posts a scan. One that notified nobody itself has ties only if it has one for account 0.
func mayHaveTies(r *Reader, p *Post) bool { return p.Notified.Before != 0 || r.Has(tieKey(p.Seq, 0)) }

// noteTies tells the users whose notifications a change of a post may change.
func noteTies(tx *Tx, p *Post) {
	if p.Is(IsRepost) {
		return
	}
	if tx.affect(Accounts.Draft(tx, p.Author), GroupsChanged); !mayHaveTies(&tx.Reader, p) {
		return
	}
	jobs := tx.state.Jobs
	if tx.startJob(job{kind: jobTies, post: p.Seq}); tx.state.Jobs > jobs {
		tx.alter(ChangeReload, 0) // no account, but every node drops the notifications that it keeps
	}
}
