package graph

import (
	"cmp"
	"slices"

	"feedline/engine/dump"
	"feedline/engine/feed/record"
	"feedline/engine/feed/schema"
	"feedline/engine/feed/words"
	"feedline/engine/refusal"
)

const sectionKeywords = 'w'

// Keywords holds each user's filters by word, label and thread. One that has run out stays for a while, as a mute does.
var Keywords keywordTable

type keywordTable struct{}

var _ = schema.Define(schema.Table{
	Sections: []byte{sectionKeywords}, Cached: schema.OnRead,
	Dump: func(x *schema.Exporter, a *schema.Account) {
		for _, k := range Keywords.Of(x.Reader, a) {
			if k.Until.Holds(x.Now) {
				x.Write(dump.Record{Type: dump.TypeFilter, User: a.Name, Kind: dump.Text(KeywordKinds[k.Kind]), Value: k.Value, Expires: k.Until.Expiry()})
			}
		}
	},
	Restore: map[string]schema.Restorer{dump.TypeFilter: {
		Names: func(r *dump.Record) []dump.Text { return []dump.Text{r.User, r.Kind} },
		Apply: func(tx *schema.Tx, r *dump.Record) (err error) {
			kind := slices.Index(KeywordKinds[:], string(r.Kind))
			if kind < 0 || len(r.Value) == 0 || len(r.Value) > maxFoldedBytes {
				return refusal.Errorf("ERR a filter needs the kind word, label or thread, and a value of 1 to %d bytes", schema.MaxNameBytes)
			} else if until := UntilOf(r.Expires); until.Holds(tx.Now) {
				_, err = Keywords.Put(tx, schema.Accounts.Ensure(tx, r.User), Keyword{KeywordKind(kind), r.Value, until})
			}
			return err
		},
	}},
})

// maxFoldedBytes allows for letters that case folding makes longer.
const maxFoldedBytes = 3 * schema.MaxNameBytes

// Keyword is one filter.
type Keyword struct {
	Kind  KeywordKind
	Value []byte // a phrase, a label, or the id of a thread's root
	Until Until
}

// KeywordKind is stored.
type KeywordKind byte

// The kinds.
const (
	ByLabel KeywordKind = iota
	ByThread
	ByWord
)

// KeywordKinds has the word for each kind.
var KeywordKinds = [...]string{"label", "thread", "word"}

// normalized is the filter as it is stored.
func (k Keyword) normalized() Keyword {
	if k.Kind == ByWord {
		k.Value = words.Fold(k.Value)
	}
	return k
}

func (k Keyword) key(user schema.Incarnation) record.Bytes {
	return user.Key(sectionKeywords).Byte(byte(k.Kind)).Digest(k.Value)
}

func (k Keyword) stored(r *schema.Reader, user schema.Incarnation) (until Until) {
	r.Read(k.key(user), func(d *record.Decoder) { until, _ = UntilOf(d.Int()), d.Raw() })
	return until
}

// Of returns a user's stored filters, sorted.
func (keywordTable) Of(r *schema.Reader, user *schema.Account) (all []Keyword) {
	if user.Keywords > 0 {
		r.Under(user.Key(sectionKeywords), nil, func(rest, d *record.Decoder) bool {
			all, _ = append(all, Keyword{Kind: min(KeywordKind(rest.Byte()), ByWord), Until: UntilOf(d.Int()), Value: slices.Clone(d.Raw())}), rest.Raw()
			return true
		})
	}
	slices.SortFunc(all, func(a, b Keyword) int { return cmp.Or(cmp.Compare(a.Kind, b.Kind), slices.Compare(a.Value, b.Value)) })
	return all
}

// Put reports whether anything changed.
func (t keywordTable) Put(tx *schema.Tx, user *schema.Draft, k Keyword) (bool, error) {
	k = k.normalized()
	old := k.stored(&tx.Reader, user.Incarnation)
	if old == k.Until {
		return false, nil
	} else if old == 0 && user.Keywords >= schema.MaxKeywords {
		for _, other := range t.Of(&tx.Reader, &user.Account) {
			if !other.Until.Holds(tx.Now) {
				t.drop(tx, user, other)
			}
		}
		if user.Keywords >= schema.MaxKeywords {
			return false, refusal.Errorf("ERR %q has %d filters, which is the limit", user.Name, schema.MaxKeywords)
		}
	}
	if old == 0 {
		tx.Edit(user).Keywords++
	}
	tx.Set(k.key(user.Incarnation), tx.Value().Int(k.Until.Expiry()).Raw(k.Value))
	sourcesChanged(tx, user, schema.FiltersEdited, tx.State.Seq)
	return true, nil
}

func (keywordTable) drop(tx *schema.Tx, user *schema.Draft, k Keyword) {
	tx.Edit(user).Keywords--
	tx.Delete(k.key(user.Incarnation))
}

// Remove reports whether there was a filter that held.
func (t keywordTable) Remove(tx *schema.Tx, user *schema.Draft, k Keyword) bool {
	k = k.normalized()
	held := k.stored(&tx.Reader, user.Incarnation).Holds(tx.Now)
	if held {
		t.drop(tx, user, k)
		sourcesChanged(tx, user, schema.FiltersEdited, tx.State.Seq)
	}
	return held
}
