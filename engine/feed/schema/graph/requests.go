package graph

import (
	"feedline/engine/dump"
	"feedline/engine/feed/record"
	"feedline/engine/feed/schema"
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
	_ = schema.Define(schema.Table{Sections: []byte{sectionRequests}, Erase: func(tx *schema.Tx, j *schema.Job, rest, _ *record.Decoder) {
		rest.U64()
		dropRequest(tx, schema.DecodeIncarnation(rest), j.User)
	}})
	_ = schema.Define(schema.Table{
		Sections: []byte{sectionRequested}, Cached: schema.OnRead,
		Erase: func(tx *schema.Tx, j *schema.Job, rest, _ *record.Decoder) {
			dropRequest(tx, j.User, schema.DecodeIncarnation(rest))
		},
		Dump: func(x *schema.Exporter, a *schema.Account) {
			if a.Requested == 0 {
				return
			}
			x.Under(a.Key(sectionRequested), nil, func(rest, d *record.Decoder) bool {
				feed, seq := schema.DecodeIncarnation(rest), d.Int()
				return x.State.Ended(feed) || x.Write(dump.Record{Type: dump.TypeRequest, User: a.Name, Other: x.Name(feed.ID), Sequence: seq})
			})
		},
		Restore: map[string]schema.Restorer{dump.TypeRequest: {Names: schema.UserAndOther, Apply: func(tx *schema.Tx, r *dump.Record) error {
			user, feed := schema.Accounts.Ensure(tx, r.User), schema.Accounts.Ensure(tx, r.Other)
			err := Requests.Check(tx, user, []uint32{feed.ID})
			if err == nil && !Follows.Has(&tx.Reader, &user.Account, feed.ID) {
				Requests.Add(tx, user, feed, tx.RestoredSeq(r.Sequence))
			}
			return err
		}}},
	})
)

func requestedKey(user, feed schema.Incarnation) record.Bytes {
	return feed.Append(user.Key(sectionRequested))
}

func requestKey(user, feed schema.Incarnation, seq uint64) record.Bytes {
	return user.Append(feed.Key(sectionRequests).U64(seq))
}

// Has reports whether a user has asked to follow a feed.
func (requestTable) Has(r *schema.Reader, user, feed *schema.Account) bool {
	return user.Requested > 0 && feed.Requests > 0 && r.Has(requestedKey(user.Incarnation, feed.Incarnation))
}

// Each visits a feed's requests from a sequence number and an account down.
func (requestTable) Each(r *schema.Reader, feed schema.Incarnation, seq uint64, user uint32, visit func(schema.Follower) bool) {
	eachNewestFirst(r, feed.Key(sectionRequests), seq, user, visit)
}

// Check refuses requests to some feeds if one is across a block, or they are too many.
func (t requestTable) Check(tx *schema.Tx, user *schema.Draft, feeds []uint32) error {
	requested := user.Requested
	for _, id := range feeds {
		if err := Blocks.Check(tx, user, id); err != nil {
			return err
		} else if !t.Has(&tx.Reader, &user.Account, &schema.Accounts.Draft(tx, id).Account) {
			requested++
		}
	}
	if requested > schema.MaxSetSize {
		return refusal.Errorf("ERR %q would have asked to follow more than %d feeds, which is the limit", user.Name, schema.MaxSetSize)
	}
	return nil
}

// Add leaves a request that is there already in its place.
func (t requestTable) Add(tx *schema.Tx, user, feed *schema.Draft, seq uint64) {
	if !t.Has(&tx.Reader, &user.Account, &feed.Account) {
		tx.Edit(user).Requested++
		tx.Edit(feed).Requests++
		tx.Set(requestedKey(user.Incarnation, feed.Incarnation), tx.Value().Uint(seq))
		tx.Set(requestKey(user.Incarnation, feed.Incarnation, seq), nil)
	}
}

// Remove returns to how many of some feeds the user had a request.
func (requestTable) Remove(tx *schema.Tx, user *schema.Draft, feeds []uint32) (removed int64) {
	for _, id := range feeds {
		if user.Requested > 0 && dropRequest(tx, user.Incarnation, schema.Accounts.Draft(tx, id).Incarnation) {
			removed++
		}
	}
	return removed
}

func dropRequest(tx *schema.Tx, user, feed schema.Incarnation) (found bool) {
	seq := tx.Number(requestedKey(user, feed))
	if seq == 0 {
		return false
	}
	tx.Delete(requestedKey(user, feed))
	tx.Delete(requestKey(user, feed, seq))
	if d := schema.Accounts.Living(tx, user); d != nil {
		tx.Edit(d).Requested--
	}
	if d := schema.Accounts.Living(tx, feed); d != nil {
		tx.Edit(d).Requests--
	}
	return true
}

// Of returns the feeds that a user has asked to follow, ascending.
func (requestTable) Of(r *schema.Reader, user *schema.Account) (feeds []uint32) {
	if user.Requested > 0 {
		r.Under(user.Key(sectionRequested), nil, func(rest, d *record.Decoder) bool {
			if feed, _ := schema.DecodeIncarnation(rest), d.Uint(); !r.State.Ended(feed) {
				feeds = append(feeds, feed.ID)
			}
			return true
		})
	}
	return feeds
}
