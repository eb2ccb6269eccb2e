package feed

// See moves a user's seen mark up to a cursor or, without one, to now.
type See struct {
	outcome
	User, Cursor  []byte
	Notifications bool
}

func (op *See) decide(tx *Tx) error {
	if op.Notifications {
		return op.seeNotifications(tx)
	}
	var c pageCursor
	if len(op.Cursor) == 0 {
		c.gap = position{tx.tick(), tx.state.seq}
	} else if err := c.parse(op.Cursor); err != nil {
		return err
	}
	if head := tx.state.head(); head.below(c.gap) {
		c.gap = head // a mark above the head would hide posts that are yet to come
	}
	user := tx.ensure(op.User).edit()
	if c.gap.below(user.seen) {
		// The mark stays, but the client has seen the late posts that came before its page.
		user.seenArrival = max(user.seenArrival, min(c.arrival.seq, tx.state.seq))
	} else {
		user.seen, user.seenArrival = c.gap, tx.state.seq
	}
	return nil
}

func (op *See) seeNotifications(tx *Tx) error {
	gap := tx.state.seq
	if len(op.Cursor) > 0 {
		if err := parseCursor(op.Cursor, cursorGroups, &gap); err != nil {
			return err
		}
	}
	tx.raiseNotificationsSeen(tx.ensure(op.User), min(gap, tx.state.seq))
	return nil
}

func (tx *Tx) raiseNotificationsSeen(user *draft, gap uint64) {
	user.edit().notificationsSeen = max(user.notificationsSeen, gap)
	tx.affect(user, groupsChanged)
}
