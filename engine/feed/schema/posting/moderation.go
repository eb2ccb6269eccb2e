package posting

import (
	"feedline/engine/dump"
	"feedline/engine/feed/schema"
)

var _ = schema.Define(schema.Table{Restore: map[string]schema.Restorer{dump.TypeAccount: {Names: schema.UserName, Apply: func(tx *schema.Tx, r *dump.Record) error {
	user := schema.Accounts.Ensure(tx, r.User)
	for mark, on := range [...]bool{schema.MarkPrivate: r.Private, schema.MarkSuspended: r.Suspended} {
		if on {
			SetMark(tx, user, schema.Mark(mark), true)
		}
	}
	return nil
}}}})

// SetMark makes an account private or suspended, or ends that, and reports whether it changed. Reads
// follow at once, and a job tells those who have been shown its posts by way of other feeds.
func SetMark(tx *schema.Tx, user *schema.Draft, mark schema.Mark, on bool) bool {
	if tx.State.Marked(mark).Has(user.ID) == on {
		return false
	}
	schema.PutMark(tx, mark, user.ID, on)
	if mark == schema.MarkSuspended {
		tx.Affect(user, schema.Suspension)
		reloadAccount(tx, user, schema.ChangeReload)
	} else {
		reloadAccount(tx, user, schema.ChangeStrangers)
	}
	return true
}

// TakeDown hides a live post from everyone, or shows it again, and reports whether that changed anything.
func TakeDown(tx *schema.Tx, old *schema.Post, down bool) bool {
	if old.Is(schema.TakenDown) == down {
		return false
	}
	p := new(*old)
	p.Flags ^= schema.TakenDown
	replace(tx, old, p)
	reloadPost(tx, p)
	return true
}
