package streamtype

import (
	"slices"

	"feedline/engine/keyspace"
	"feedline/engine/keyspace/ranktree"
)

const (
	// MaxDelivered bounds the entries that one write hands out. A consumer asks again for the rest.
	MaxDelivered = 2000
	// maxDeliveredBytes ends a delivery too, since its reply is held whole.
	maxDeliveredBytes = 4 << 20
	// maxWeighedEntries is how many count before it is known that they are there. The rest spend the budget.
	maxWeighedEntries = 100
	// deliveryWork is for an entry, and its two records as a pending one.
	deliveryWork = 2
)

// Batch is the entries that a write has handed out from one key.
type Batch struct {
	Key     []byte
	Entries []Entry
}

// Batches reads the text of a result.
func Batches(text []byte) (batches []Batch) {
	for d := (ranktree.Decoder{Rest: text}); len(d.Rest) > 0; {
		b := Batch{Key: d.Text(), Entries: make([]Entry, d.Number())}
		for i := range b.Entries {
			b.Entries[i] = Entry{decodeID(&d), d.Text()}
		}
		batches = append(batches, b)
	}
	return batches
}

// setResult counts the batches, and gives them as the text.
func setResult(tx *keyspace.Tx, batches ...Batch) {
	var text []byte
	for _, b := range batches {
		text = ranktree.AppendNumbers(ranktree.AppendText(text, b.Key), uint64(len(b.Entries)))
		for _, e := range b.Entries {
			text = ranktree.AppendText(e.ID.encode(text), e.fields)
		}
	}
	if tx.Result.Count = int64(len(batches)); tx.MayReturn(len(text)) {
		tx.Result.Text = text
	}
}

// load is what a write has handed out so far.
type load struct {
	tx             *keyspace.Tx
	entries, bytes int
	overBudget     error
}

func (l *load) add(e Entry, c Consumer) {
	l.entries++
	l.bytes += len(e.fields) + len(c.Name)
	l.overBudget = l.tx.Spend(keyspace.RewriteBytes + len(e.fields) + len(c.Name))
}

func (l *load) full() bool {
	return l.entries >= MaxDelivered || l.bytes >= maxDeliveredBytes || l.overBudget != nil
}

// Source is a stream to deliver from.
type Source struct {
	Key []byte `cbor:"1,keyasint,omitzero"`
	// Again asks for the consumer's pending entries above After, and not for new ones.
	Again bool `cbor:"2,keyasint,omitzero"`
	After ID   `cbor:"3,keyasint,omitzero"`
}

// Deliver is XREADGROUP. Its text has a batch for each source that has new entries or is read again, and its count is how many those are.
type Deliver struct {
	outcome  `op:"1226"`
	DB       int      `cbor:"1,keyasint,omitzero"`
	Sources  []Source `cbor:"2,keyasint,omitzero"`
	Group    []byte   `cbor:"3,keyasint,omitzero"`
	Consumer []byte   `cbor:"4,keyasint,omitzero"`
	Count    int64    `cbor:"5,keyasint,omitzero"` // the most from each source; with 0 the consumer is only seen
	NoAck    bool     `cbor:"6,keyasint,omitzero"`
}

// Cost implements keyspace.Op. A consumer has to read before it can free anything, so a nearly full disk takes it.
func (op *Deliver) Cost() keyspace.Cost {
	entries := int(min(op.Count, maxWeighedEntries))
	return keyspace.Cost{Work: deliveryWork * (len(op.Sources) + entries), Removes: true}
}

// Decide implements keyspace.Op.
func (op *Deliver) Decide(tx *keyspace.Tx) error {
	if err := tx.Allow(keyspace.Quota{}, 0, op.Consumer); err != nil {
		return err
	}
	for _, source := range op.Sources {
		if _, _, err := op.open(tx, source); err != nil {
			return err
		}
	}
	var batches []Batch
	l := load{tx: tx}
	for _, source := range op.Sources { // opened anew, since a key may be given twice
		x, g, err := op.open(tx, source)
		if err != nil {
			return err // only a storage failure, which fails the commit
		}
		c, b := x.meet(g, op.Consumer), Batch{Key: source.Key}
		if source.Again {
			b.Entries = op.again(x, g, c, source.After, &l)
		} else if b.Entries = op.next(x, g, c, &l); len(b.Entries) > 0 && !op.NoAck {
			c.Active = c.Seen
		}
		if source.Again || len(b.Entries) > 0 {
			batches = append(batches, b)
		}
		x.putConsumer(g, c)
		x.save()
	}
	setResult(tx, batches...)
	return nil
}

func (op *Deliver) open(tx *keyspace.Tx, source Source) (*editor, Group, error) {
	return editGroup(tx, keyspace.Name{DB: op.DB, Key: source.Key}, op.Group, NothingToReadFrom)
}

func editGroup(tx *keyspace.Tx, name keyspace.Name, group []byte, missing func(key, group []byte) error) (*editor, Group, error) {
	x, err := edit(tx, name)
	if err != nil {
		return nil, Group{}, err
	}
	g, found := x.Group(group)
	if !found {
		return nil, g, missing(name.Key, group)
	}
	return x, g, nil
}

// Each source gives at least one entry however full the load is, so that none looks drained when it is not.
func (op *Deliver) next(x *editor, g Group, c Consumer, l *load) (entries []Entry) {
	from := x.After(g.LastID)
	to := from + int(min(op.Count, int64(x.Len()-from)))
	if from == to {
		return nil
	}
	first := x.IDAt(0)
	for e := range x.Walk(from, to, false) {
		if x.advance(&g, e.ID, first); !op.NoAck {
			x.assign(g, c, Pending{ID: e.ID, Delivered: c.Seen, Deliveries: 1})
		}
		entries = append(entries, e)
		if l.add(e, c); l.full() {
			break
		}
	}
	x.putGroup(g)
	return entries
}

func (op *Deliver) again(x *editor, g Group, c Consumer, after ID, l *load) (entries []Entry) {
	if after == MaxID {
		return nil
	}
	count := min(op.Count, int64(max(MaxDelivered-l.entries, 1)))
	for _, p := range slices.Collect(x.Owned(g, c, after.Next(), MaxID).First(count).All()) {
		_, fields, found := x.find(p.ID)
		if found {
			x.assign(g, c, Pending{ID: p.ID, Delivered: c.Seen, Deliveries: p.Deliveries + 1})
		}
		e := Entry{p.ID, fields}
		entries = append(entries, e)
		if l.add(e, c); l.full() {
			break
		}
	}
	return entries
}
