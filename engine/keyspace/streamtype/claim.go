package streamtype

import (
	"slices"

	"feedline/engine/keyspace"
)

// attemptsPerClaim is how many pending entries XAUTOCLAIM may look at for each that it is asked for, as in Redis.
const attemptsPerClaim = 10

// Claimant is a consumer that takes over pending entries.
type Claimant struct {
	Name     keyspace.Name `cbor:"1,keyasint,omitzero"`
	Group    []byte        `cbor:"2,keyasint,omitzero"`
	Consumer []byte        `cbor:"3,keyasint,omitzero"`
	MinIdle  int64         `cbor:"4,keyasint,omitzero"`
	// JustID leaves the fields out, and does not count as a delivery.
	JustID bool `cbor:"5,keyasint,omitzero"`
}

// claiming is a claimant at work.
type claiming struct {
	*editor
	by       Claimant
	group    Group
	consumer Consumer
	claimed  []Entry
	load     load
}

func (by Claimant) start(tx *keyspace.Tx) (*claiming, error) {
	if err := tx.Allow(keyspace.Quota{}, 0, by.Consumer); err != nil {
		return nil, err
	}
	x, g, err := editGroup(tx, by.Name, by.Group, NoKeyOrGroup)
	if err != nil {
		return nil, err
	}
	c := &claiming{editor: x, by: by, group: g, consumer: x.meet(g, by.Consumer), load: load{tx: tx}}
	x.putConsumer(g, c.consumer) // an entry may be claimed twice, and its owner is then looked up
	return c, nil
}

func (c *claiming) isIdle(p Pending) bool {
	return c.by.MinIdle <= 0 || c.Tx.Now()-p.Delivered >= c.by.MinIdle
}

// take counts a delivery, unless deliveries gives their number.
func (c *claiming) take(p Pending, fields []byte, delivered, deliveries int64) {
	e := Entry{ID: p.ID}
	if p.Delivered = delivered; !c.by.JustID {
		e.fields = fields
		p.Deliveries++
	}
	if deliveries >= 0 {
		p.Deliveries = deliveries
	}
	c.assign(c.group, c.consumer, p)
	c.claimed, c.consumer.Active = append(c.claimed, e), c.Tx.Now()
	c.load.add(e, c.consumer)
}

func (c *claiming) finish(more ...Batch) {
	c.putConsumer(c.group, c.consumer)
	c.save()
	setResult(c.Tx, append([]Batch{{Entries: c.claimed}}, more...)...)
}

// Claim is XCLAIM. Its text has one batch.
type Claim struct {
	outcome `op:"1227"`
	By      Claimant `cbor:"1,keyasint,omitzero"`
	IDs     []ID     `cbor:"2,keyasint,omitzero"`
	// Delivered is the new time of delivery, or with Relative how long ago that is. One that is negative or to come means now.
	Delivered  int64 `cbor:"3,keyasint,omitzero"`
	Relative   bool  `cbor:"4,keyasint,omitzero"`
	Deliveries int64 `cbor:"5,keyasint,omitzero"` // sets their number, unless it is negative
	Force      bool  `cbor:"6,keyasint,omitzero"` // also takes entries that are not pending
	LastID     ID    `cbor:"7,keyasint,omitzero"` // raises the group's
}

// Cost implements keyspace.Op.
func (op *Claim) Cost() keyspace.Cost { return keyspace.Cost{Work: deliveryWork * (1 + len(op.IDs))} }

// Decide implements keyspace.Op.
func (op *Claim) Decide(tx *keyspace.Tx) error {
	c, err := op.By.start(tx)
	if err != nil {
		return err
	}
	delivered := op.Delivered
	if op.Relative {
		delivered = tx.Now() - delivered
	}
	if delivered < 0 || delivered > tx.Now() {
		delivered = tx.Now()
	}
	if c.group.LastID.Less(op.LastID) {
		c.group.LastID = op.LastID
		c.putGroup(c.group)
	}
	for _, id := range op.IDs {
		if c.load.overBudget != nil { // nothing is stored before finish
			return c.load.overBudget
		}
		p, pending := c.pending(c.group, id)
		switch _, fields, exists := c.find(id); {
		case pending && !exists:
			c.acknowledge(c.group, p)
		case pending && c.isIdle(p):
			c.take(p, fields, delivered, op.Deliveries)
		case !pending && exists && op.Force:
			c.take(Pending{ID: id, Deliveries: 1}, fields, delivered, op.Deliveries)
		}
	}
	c.finish()
	return nil
}

// AutoClaim is XAUTOCLAIM. Its text has three batches: what it took, the pending entries that were gone, and the id to go on from.
type AutoClaim struct {
	outcome `op:"1228"`
	By      Claimant `cbor:"1,keyasint,omitzero"`
	Start   ID       `cbor:"2,keyasint,omitzero"`
	Count   int64    `cbor:"3,keyasint,omitzero"`
}

// Cost implements keyspace.Op.
func (op *AutoClaim) Cost() keyspace.Cost {
	return keyspace.Cost{Work: deliveryWork * (1 + int(min(op.Count, maxWeighedEntries)))}
}

// Decide implements keyspace.Op.
func (op *AutoClaim) Decide(tx *keyspace.Tx) error {
	c, err := op.By.start(tx)
	if err != nil {
		return err
	}
	count := int(min(op.Count, MaxDelivered))
	attempts := attemptsPerClaim * count
	var gone []Entry
	var next Entry
	for i, p := range slices.Collect(c.Pending(c.group, op.Start, MaxID).First(int64(attempts) + 1).All()) {
		if i == attempts || len(c.claimed)+len(gone) == count || c.load.full() {
			next.ID = p.ID
			break
		}
		if _, fields, exists := c.find(p.ID); !exists {
			c.acknowledge(c.group, p)
			gone = append(gone, Entry{ID: p.ID})
		} else if c.isIdle(p) {
			c.take(p, fields, tx.Now(), Unknown)
		}
	}
	c.finish(Batch{Entries: gone}, Batch{Entries: []Entry{next}})
	return nil
}
