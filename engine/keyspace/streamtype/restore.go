package streamtype

import (
	"feedline/engine/keyspace"
	"feedline/engine/refusal"
)

const errOutOfOrder = refusal.Error("ERR the record does not fit the stream as it is; import a whole dump into an empty server")

// Restore applies a record of a dump, and can be repeated. Redis's own commands could not
// bring back a consumer's times, or a pending entry that has since been deleted.
//
// The history comes first, and replaces the key with an empty stream. Then come the entries in order,
// and each group with its consumers and its pending entries.
type Restore struct {
	outcome  `op:"1229"`
	Name     keyspace.Name  `cbor:"1,keyasint,omitzero"`
	History  *History       `cbor:"2,keyasint,omitzero"`
	ID       ID             `cbor:"3,keyasint,omitzero"`
	Fields   [][]byte       `cbor:"4,keyasint,omitzero"`
	Group    Group          `cbor:"5,keyasint,omitzero"` // only its name counts for a consumer or a pending entry
	Consumer *Consumer      `cbor:"6,keyasint,omitzero"`
	Pending  *Pending       `cbor:"7,keyasint,omitzero"`
	Quota    keyspace.Quota `cbor:"8,keyasint,omitzero"`
}

// Decide implements keyspace.Op.
func (op *Restore) Decide(tx *keyspace.Tx) error {
	fields := encodeFields(tx, op.Fields)
	if err := tx.Allow(op.Quota, len(fields), op.Name.Key, op.Group.Name); err != nil {
		return err
	}
	if e := tx.Entry(op.Name); op.History != nil && tx.Live(e) != nil {
		tx.Replace(e, nil)
	}
	x, err := edit(tx, op.Name)
	switch {
	case err != nil:
	case op.History != nil:
		x.History = *op.History
	case !x.Exists:
		return nil // it has expired during the import
	case len(op.Fields) > 0:
		err = op.restoreEntry(x, fields)
	default:
		err = op.restoreInGroup(x)
	}
	if err == nil {
		x.save()
	}
	return err
}

func (op *Restore) restoreEntry(x *editor, fields []byte) error {
	if x.LastID.Less(op.ID) || !x.IDAt(x.Len()-1).Less(op.ID) {
		return errOutOfOrder
	}
	history := x.History
	x.add(op.ID, fields)
	x.History = history
	return nil
}

func (op *Restore) restoreInGroup(x *editor) error {
	g, found := x.Group(op.Group.Name)
	switch {
	case op.Consumer == nil && op.Pending == nil:
		if g.LastID, g.Read = op.Group.LastID, op.Group.Read; !found {
			g.number = x.nextNumber()
		}
		x.putGroup(g)
	case !found:
		return errOutOfOrder
	case op.Consumer != nil:
		c := x.meet(g, op.Consumer.Name)
		c.Seen, c.Active = op.Consumer.Seen, op.Consumer.Active
		x.putConsumer(g, c)
	default:
		c, found := x.Consumer(g, op.Pending.Consumer)
		if !found {
			return errOutOfOrder
		}
		x.assign(g, c, *op.Pending)
	}
	return nil
}
