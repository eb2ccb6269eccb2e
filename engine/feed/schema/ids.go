package schema

import "feedline/engine/feed/record"

const spaceIDs = 'I'

// IDs maps each id that has been used to its post. An id is used once.
var IDs idTable

type idTable struct{}

var _ = Define(Table{Spaces: []byte{spaceIDs}, Cached: OnRead, Filtered: true})

// IDUse is what is known of an id.
type IDUse struct {
	Seq    uint64 // 0 if it is free, or the delete came before any post
	Status IDStatus
	// author is set for a plain post, so that a like need not read the post itself.
	author uint32
}

// IDStatus is stored, less one.
type IDStatus byte

// The statuses.
const (
	IDFree IDStatus = iota
	IDTaken
	IDDeleted
	// IDAbsent is free for a post, but imported replies name it and are listed under its Seq.
	IDAbsent
)

func (use IDUse) append(r record.Bytes) record.Bytes {
	if r = r.Uint(use.Seq).Byte(byte(use.Status - 1)); use.author != 0 {
		r = r.ID(use.author)
	}
	return r
}

func decodeIDUse(d *record.Decoder) IDUse {
	use := IDUse{Seq: d.Uint(), Status: IDStatus(d.Byte() + 1)}
	if !d.OK() {
		use.author = d.ID()
	}
	return use
}

// UseOf is what is stored under a live post's id.
func UseOf(p *Post) IDUse {
	if p.Is(IsRepost | Restricted | Expiring | TakenDown) {
		return IDUse{Seq: p.Seq, Status: IDTaken}
	}
	return IDUse{p.Seq, IDTaken, p.Author}
}

func idKey(id []byte) record.Bytes { return record.Key(spaceIDs).Raw(id) }

// Expect notes that an id is about to be looked up.
func (idTable) Expect(r *Reader, id []byte) { r.Expect(idKey(id)) }

// Get spares ids that count up, as the server's and most apps' do, a look-up in the store.
func (idTable) Get(r *Reader, id []byte) (use IDUse) {
	if trackedNumber(id) <= r.State.highestID {
		r.Read(idKey(id), func(d *record.Decoder) { use = decodeIDUse(d) })
	}
	return use
}

func PutID(tx *Tx, id []byte, use IDUse) {
	tx.Set(idKey(id), use.append(tx.Value()))
	tx.state.highestID = max(tx.state.highestID, trackedNumber(id))
}

// maxTrackedID leaves out of State.highestID the large ids that other systems
// make, which the sequence will not reach for centuries.
const maxTrackedID = 1 << 53

// trackedNumber is the value of a decimal id below maxTrackedID, or else 0.
func trackedNumber(id []byte) (n uint64) {
	for _, digit := range id {
		if n = 10*n + uint64(digit-'0'); digit-'0' > 9 || n >= maxTrackedID {
			return 0
		}
	}
	return n
}

// Reserve returns the number that the replies to and quotes of a deleted or absent post are listed under.
func (t idTable) Reserve(tx *Tx, id []byte) uint64 {
	use := t.Get(&tx.Reader, id)
	if use.Seq == 0 {
		if use.Seq = tx.state.Seq; use.Status == IDFree {
			use.Status = IDAbsent
		}
		tx.NextSeq()
		PutID(tx, id, use)
	}
	return use.Seq
}

// EachDeleted visits the ids that cannot be used again.
func (idTable) EachDeleted(r *Reader, visit func(id []byte) bool) {
	r.Under(record.Key(spaceIDs), nil, func(rest, d *record.Decoder) bool {
		id := rest.Raw()
		return decodeIDUse(d).Status != IDDeleted || visit(id)
	})
}
