package zsettype

import (
	"iter"
	"math"

	"feedline/engine/keyspace"
	"feedline/engine/keyspace/ranktree"
	"feedline/engine/refusal"
)

const (
	// rangeWork is charged for a write whose size is not in its arguments.
	rangeWork = 16

	errNaN = refusal.Error("ERR resulting score is not a number (NaN)")
)

type outcome = keyspace.Outcome

// Member is a member with its score.
type Member struct {
	Name  []byte  `cbor:"1,keyasint,omitzero"`
	Score float64 `cbor:"2,keyasint"`
}

func appendMember(dst, member []byte, score float64) []byte {
	return ranktree.AppendNumbers(ranktree.AppendText(dst, member), math.Float64bits(score))
}

// Members yields those in the text of a result.
func Members(text []byte) iter.Seq2[[]byte, float64] {
	return func(yield func([]byte, float64) bool) {
		for d := (ranktree.Decoder{Rest: text}); len(d.Rest) > 0 && yield(d.Text(), math.Float64frombits(d.Number())); {
		}
	}
}

// Add adds members or changes their scores. Its count is how many are new.
// With Increment there is one, and its text has the new score for Members, unless a condition failed.
type Add struct {
	outcome      `op:"1200"`
	Name         keyspace.Name  `cbor:"1,keyasint,omitzero"`
	Members      []Member       `cbor:"2,keyasint,omitzero"`
	OnlyNew      bool           `cbor:"3,keyasint,omitzero"`
	OnlyExisting bool           `cbor:"4,keyasint,omitzero"`
	OnlyGreater  bool           `cbor:"5,keyasint,omitzero"`
	OnlyLess     bool           `cbor:"6,keyasint,omitzero"`
	CountChanged bool           `cbor:"7,keyasint,omitzero"`
	Increment    bool           `cbor:"8,keyasint,omitzero"`
	Quota        keyspace.Quota `cbor:"9,keyasint,omitzero"`
}

// Cost implements keyspace.Op.
func (op *Add) Cost() keyspace.Cost { return keyspace.Cost{Work: len(op.Members)} }

// Decide implements keyspace.Op.
func (op *Add) Decide(tx *keyspace.Tx) error {
	if err := allow(tx, op.Quota, op.Name.Key, op.Members); err != nil {
		return err
	}
	z, err := editMembers(tx, op.Name, len(op.Members))
	if err != nil {
		return err
	}
	for _, m := range op.Members {
		if err := op.add(z, m.Name, m.Score); err != nil {
			return err
		}
	}
	switch {
	case z.Changes == 0:
	case op.Increment:
		z.save("zincr")
	default:
		z.save("zadd")
	}
	return nil
}

func (op *Add) add(z *editor, member []byte, score float64) error {
	p := z.seek(member)
	old, found := p.score, p.found
	if found && op.OnlyNew || !found && op.OnlyExisting {
		return nil
	}
	if found && op.Increment {
		if score += old; math.IsNaN(score) {
			return errNaN
		}
	}
	if found && (op.OnlyGreater && score <= old || op.OnlyLess && score >= old) {
		return nil
	}
	if op.Increment {
		z.Tx.Result.Text = appendMember(nil, nil, score)
	}
	if found && score == old {
		return nil
	}
	if z.put(&p, score); !found || op.CountChanged {
		z.Tx.Result.Count++
	}
	return nil
}

func allow(tx *keyspace.Tx, quota keyspace.Quota, key []byte, members []Member) error {
	size := 0
	var longest []byte
	for _, m := range members {
		if size += 2*(scoreBytes+len(m.Name)) + memberOverheadBytes; len(m.Name) > len(longest) {
			longest = m.Name
		}
	}
	return tx.Allow(quota, size, longest, key)
}

// Remove removes members. Its count is how many were there.
type Remove struct {
	outcome `op:"1201"`
	Name    keyspace.Name `cbor:"1,keyasint,omitzero"`
	Members [][]byte      `cbor:"2,keyasint,omitzero"`
}

// Cost implements keyspace.Op.
func (op *Remove) Cost() keyspace.Cost { return keyspace.Cost{Work: len(op.Members), Removes: true} }

// Decide implements keyspace.Op.
func (op *Remove) Decide(tx *keyspace.Tx) error {
	z, err := editMembers(tx, op.Name, len(op.Members))
	if err != nil {
		return err
	}
	for _, member := range op.Members {
		z.remove(member)
	}
	if tx.Result.Count = int64(z.Changes); z.Changes > 0 {
		z.save("zrem")
	}
	return nil
}

// RemoveRange removes a range of any size. Its count is how many members that had.
type RemoveRange struct {
	outcome `op:"1202"`
	Name    keyspace.Name `cbor:"1,keyasint,omitzero"`
	Range   Range         `cbor:"2,keyasint,omitzero"`
}

var removalEvents = map[By]string{ByRank: "zremrangebyrank", ByScore: "zremrangebyscore", ByMember: "zremrangebylex"}

// Cost implements keyspace.Op.
func (op *RemoveRange) Cost() keyspace.Cost { return keyspace.Cost{Work: rangeWork, Removes: true} }

// Decide implements keyspace.Op.
func (op *RemoveRange) Decide(tx *keyspace.Tx) error {
	z, err := edit(tx, op.Name)
	if err != nil {
		return err
	}
	if from, to := z.Ranks(op.Range); from < to {
		z.removeRanks(from, to)
		z.save(removalEvents[op.Range.By])
		tx.Result.Count = int64(to - from)
	}
	return nil
}

// Pop takes the lowest or highest members of the first key that has any.
// Its count is how many it took, and its text is for Popped.
type Pop struct {
	outcome `op:"1203"`
	DB      int      `cbor:"1,keyasint,omitzero"`
	Keys    [][]byte `cbor:"2,keyasint,omitzero"`
	Highest bool     `cbor:"3,keyasint,omitzero"`
	Count   int64    `cbor:"4,keyasint,omitzero"`
}

// Popped reads the text of a Pop.
func Popped(text []byte) (key []byte, members iter.Seq2[[]byte, float64]) {
	d := ranktree.Decoder{Rest: text}
	key = d.Text()
	return key, Members(d.Rest)
}

// Cost implements keyspace.Op.
func (op *Pop) Cost() keyspace.Cost {
	return keyspace.Cost{Work: len(op.Keys), Removes: true}
}

// Decide implements keyspace.Op.
func (op *Pop) Decide(tx *keyspace.Tx) error {
	for _, key := range op.Keys {
		z, err := edit(tx, keyspace.Name{DB: op.DB, Key: key})
		if err != nil {
			return err
		}
		if count := int(min(op.Count, int64(z.Len()))); count > 0 {
			return op.take(z, count)
		}
	}
	return nil
}

func (op *Pop) take(z *editor, count int) error {
	from, event := 0, "zpopmin"
	if op.Highest {
		from, event = z.Len()-count, "zpopmax"
	}
	text := ranktree.AppendText(make([]byte, 0, len(z.Entry.Key)+ranktree.UsualKeyBytes), z.Entry.Key)
	for member, score := range z.Walk(from, from+count, op.Highest) {
		if err := spendOnMember(z.Tx, member); err != nil && count > 1 {
			return err
		}
		text = appendMember(text, member, score)
	}
	if z.Tx.Result.Count = int64(count); z.Tx.MayReturn(len(text)) {
		z.Tx.Result.Text = text
	}
	z.removeRanks(from, from+count)
	z.Changes = count
	z.save(event)
	return nil
}
