package schema

import (
	"feedline/engine/dump"
	"feedline/engine/feed/record"
	"feedline/engine/refusal"
)

const (
	sectionRequests  = 'R' // in the order in which they came
	sectionRequested = 'u' // by the feed's incarnation
)

// Requests holds each request to follow a private feed, under both the feed and the user.
var Requests requestTable

type requestTable struct{}

var (
	_ = define(table{sections: []byte{sectionRequests}, erase: func(tx *Tx, j *job, rest, _ *record.Decoder) {
		rest.U64()
		dropRequest(tx, decodeIncarnation(rest), j.user)
	}})
	_ = define(table{
		sections: []byte{sectionRequested}, cached: onRead,
		erase: func(tx *Tx, j *job, rest, _ *record.Decoder) { dropRequest(tx, j.user, decodeIncarnation(rest)) },
		dump: func(x *exporter, a *Account) {
			if a.requested == 0 {
				return
			}
			x.Under(a.key(sectionRequested), nil, func(rest, d *record.Decoder) bool {
				feed, seq := decodeIncarnation(rest), d.Int()
				return x.State.Ended(feed) || x.write(dump.Record{Type: dump.TypeRequest, User: a.Name, Other: x.name(feed.ID), Sequence: seq})
			})
		},
		restore: map[string]restorer{dump.TypeRequest: {userAndOther, func(tx *Tx, r *dump.Record) error {
			user, feed := Accounts.Ensure(tx, r.User), Accounts.Ensure(tx, r.Other)
			err := Requests.Check(tx, user, []uint32{feed.ID})
			if err == nil && !Follows.Has(&tx.Reader, &user.Account, feed.ID) {
				Requests.Add(tx, user, feed, tx.restoredSeq(r.Sequence))
			}
			return err
		}}},
	})
)

func requestedKey(user, feed Incarnation) record.Bytes {
	return feed.append(user.key(sectionRequested))
}

func requestKey(user, feed Incarnation, seq uint64) record.Bytes {
	return user.append(feed.key(sectionRequests).U64(seq))
}

// Has reports whether a user has asked to follow a feed.
func (requestTable) Has(r *Reader, user, feed *Account) bool {
	return user.requested > 0 && feed.Requests > 0 && r.Has(requestedKey(user.Incarnation, feed.Incarnation))
}

// Each visits a feed's requests from a sequence number and an account down.
func (requestTable) Each(r *Reader, feed Incarnation, seq uint64, user uint32, visit func(Follower) bool) {
	eachNewestFirst(r, feed.key(sectionRequests), seq, user, visit)
}

// Check refuses requests to some feeds if one is across a block, or they are too many.
func (t requestTable) Check(tx *Tx, user *Draft, feeds []uint32) error {
	requested := user.requested
	for _, id := range feeds {
		if err := Blocks.Check(tx, user, id); err != nil {
			return err
		} else if !t.Has(&tx.Reader, &user.Account, &Accounts.Draft(tx, id).Account) {
			requested++
		}
	}
	if requested > MaxSetSize {
		return refusal.Errorf("ERR %q would have asked to follow more than %d feeds, which is the limit", user.Name, MaxSetSize)
	}
	return nil
}

// Add leaves a request that is there already in its place.
func (t requestTable) Add(tx *Tx, user, feed *Draft, seq uint64) {
	if !t.Has(&tx.Reader, &user.Account, &feed.Account) {
		tx.edit(user).requested++
		tx.edit(feed).Requests++
		tx.set(requestedKey(user.Incarnation, feed.Incarnation), tx.value().Uint(seq))
		tx.set(requestKey(user.Incarnation, feed.Incarnation, seq), nil)
	}
}

// Remove returns to how many of some feeds the user had a request.
func (requestTable) Remove(tx *Tx, user *Draft, feeds []uint32) (removed int64) {
	for _, id := range feeds {
		if user.requested > 0 && dropRequest(tx, user.Incarnation, Accounts.Draft(tx, id).Incarnation) {
			removed++
		}
	}
	return removed
}

func dropRequest(tx *Tx, user, feed Incarnation) (found bool) {
	seq := tx.Number(requestedKey(user, feed))
	if seq == 0 {
		return false
	}
	tx.delete(requestedKey(user, feed))
	tx.delete(requestKey(user, feed, seq))
	if d := Accounts.living(tx, user); d != nil {
		tx.edit(d).requested--
	}
	if d := Accounts.living(tx, feed); d != nil {
		tx.edit(d).Requests--
	}
	return true
}
