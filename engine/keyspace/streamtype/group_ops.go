package streamtype

import (
	"slices"

	"feedline/engine/keyspace"
	"feedline/engine/refusal"
)

const (
	// droppedBytes is spent on each pending entry that goes with a consumer, since they go one by one.
	droppedBytes = 1 << 10
	// maxQuotedBytes is how much of a name an error repeats.
	maxQuotedBytes = 128

	errNeedsKey = refusal.Error("ERR The XGROUP subcommand requires the key to exist. " +
		"Note that for CREATE you may want to use the MKSTREAM option to create an empty stream automatically.")
)

func quoted(name []byte) []byte { return name[:min(len(name), maxQuotedBytes)] }

// NoSuchGroup is the error of the commands that manage groups.
func NoSuchGroup(key, group []byte) error {
	return refusal.Errorf("NOGROUP No such consumer group '%s' for key name '%s'", quoted(group), quoted(key))
}

// NoKeyOrGroup is the error of the commands on pending entries.
func NoKeyOrGroup(key, group []byte) error {
	return refusal.Errorf("NOGROUP No such key '%s' or consumer group '%s'", quoted(key), quoted(group))
}

// NothingToReadFrom is the error of XREADGROUP.
func NothingToReadFrom(key, group []byte) error {
	return refusal.Errorf("%v in XREADGROUP with GROUP option", NoKeyOrGroup(key, group))
}

// GroupAction is a subcommand of XGROUP.
type GroupAction uint8

// The actions.
const (
	CreateGroup GroupAction = iota
	MoveGroup
	DestroyGroup   // its count is 1 if the group was there
	CreateConsumer // its count is 1 if the consumer is new
	DeleteConsumer // its count is how many entries were pending for it
)

// ManageGroup changes a group or one of its consumers.
type ManageGroup struct {
	outcome    `op:"1224"`
	Name       keyspace.Name  `cbor:"1,keyasint,omitzero"`
	Action     GroupAction    `cbor:"2,keyasint,omitzero"`
	Group      Group          `cbor:"3,keyasint,omitzero"`
	AtEnd      bool           `cbor:"4,keyasint,omitzero"` // the stream's last id stands for the group's
	MakeStream bool           `cbor:"5,keyasint,omitzero"`
	Consumer   []byte         `cbor:"6,keyasint,omitzero"`
	Quota      keyspace.Quota `cbor:"7,keyasint,omitzero"`
}

// Cost implements keyspace.Op.
func (op *ManageGroup) Cost() keyspace.Cost {
	return keyspace.Cost{Work: rangeWork, Removes: op.Action == DestroyGroup || op.Action == DeleteConsumer}
}

// Decide implements keyspace.Op.
func (op *ManageGroup) Decide(tx *keyspace.Tx) error {
	if err := tx.Allow(op.Quota, 0, op.Name.Key, op.Group.Name, op.Consumer); err != nil {
		return err
	}
	x, err := edit(tx, op.Name)
	if err != nil {
		return err
	}
	g, found := x.Group(op.Group.Name)
	switch {
	case !x.Exists && !op.MakeStream:
		return errNeedsKey
	case op.Action == CreateGroup && found:
		return refusal.Error("BUSYGROUP Consumer Group name already exists")
	case op.Action == CreateGroup:
		g.number = x.nextNumber()
		op.place(x, g, "xgroup-create")
	case op.Action == DestroyGroup && !found:
	case !found:
		return NoSuchGroup(op.Name.Key, g.Name)
	case op.Action == MoveGroup:
		op.place(x, g, "xgroup-setid")
	case op.Action == DestroyGroup:
		x.groups.DeleteRanks(x.span(g.prefix()))
		x.groups.Delete(groupKey(g.Name))
		x.note("xgroup-destroy")
		tx.Result.Count = 1
	case op.Action == CreateConsumer:
		if _, found := x.Consumer(g, op.Consumer); !found {
			x.putConsumer(g, x.meet(g, op.Consumer))
			tx.Result.Count = 1
		}
	default:
		err = x.deleteConsumer(g, op.Consumer)
	}
	if len(x.events) > 0 {
		x.save()
	}
	return err
}

func (op *ManageGroup) place(x *editor, g Group, event string) {
	if g.LastID, g.Read = op.Group.LastID, op.Group.Read; op.AtEnd {
		g.LastID = x.LastID
	}
	if g.Read != Unknown {
		g.Read = min(g.Read, int64(x.Added))
	}
	x.putGroup(g)
	x.note(event)
}

func (x *editor) deleteConsumer(g Group, name []byte) error {
	c, found := x.Consumer(g, name)
	if !found {
		return nil
	}
	owned := x.Owned(g, c, ID{}, MaxID)
	if err := x.Tx.Spend(droppedBytes * owned.Len()); err != nil {
		return err
	}
	for _, p := range slices.Collect(owned.All()) {
		x.groups.Delete(p.ID.key(g.prefix(tagPending)))
	}
	x.groups.DeleteRanks(x.span(g.ownedPrefix(c)))
	x.groups.Delete(g.consumerKey(name))
	x.note("xgroup-delconsumer")
	x.Tx.Result.Count = int64(owned.Len())
	return nil
}

// Acknowledge ends the wait for pending entries. Its count is how many were pending.
type Acknowledge struct {
	outcome `op:"1225"`
	Name    keyspace.Name `cbor:"1,keyasint,omitzero"`
	Group   []byte        `cbor:"2,keyasint,omitzero"`
	IDs     []ID          `cbor:"3,keyasint,omitzero"`
}

// Cost implements keyspace.Op.
func (op *Acknowledge) Cost() keyspace.Cost { return keyspace.Cost{Work: len(op.IDs), Removes: true} }

// Decide implements keyspace.Op.
func (op *Acknowledge) Decide(tx *keyspace.Tx) error {
	x, err := edit(tx, op.Name)
	if err != nil {
		return err
	}
	g, _ := x.Group(op.Group) // a missing one has no pending entries
	for _, id := range op.IDs {
		if p, found := x.pending(g, id); found {
			x.acknowledge(g, p)
		}
	}
	if tx.Result.Count = int64(x.Changes); x.Changes > 0 {
		x.save()
	}
	return nil
}
