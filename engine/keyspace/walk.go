package keyspace

import (
	"cmp"

	"feedline/engine/kv"
)

// Item is one key of a walk. Its memory is valid during the visit only.
type Item struct {
	Name
	ExpiresAt int64  // Unix milliseconds, or 0 for never
	Text      []byte // of a string; nil for a hash
	hash      Hash
}

// IsHash tells a hash from a string.
func (item Item) IsHash() bool { return item.Text == nil }

// Fields visits a hash's fields one at a time, and stops at the first error.
func (item Item) Fields(visit func(field, value []byte) error) (failure error) {
	_, err := item.hash.Scan(0, func(field, value []byte) bool {
		if failure == nil {
			failure = visit(field, value)
		}
		return failure == nil
	})
	return cmp.Or(failure, err)
}

func openItem(name Name, value Value, stored kv.Reader) (item Item, err error) {
	item = Item{Name: name, ExpiresAt: value.ExpiresAt()}
	if value.isHash() {
		item.hash, err = openHash(name.DB, value, stored)
	} else {
		item.Text, err = Text{value, name.DB, stored}.Bytes()
	}
	return item, err
}

// Walk visits every key of a snapshot that is live at now, database by database, and stops at the first error.
func Walk(snapshot kv.Reader, now int64, visit func(Item) error) (failure error) {
	for db := range Databases {
		_, err := scanKeys(snapshot, db, 0, func(key []byte, value Value) bool {
			if failure == nil && value.at(now) != nil {
				var item Item
				if item, failure = openItem(Name{db, key}, value, snapshot); failure == nil {
					failure = visit(item)
				}
			}
			return failure == nil
		})
		if err := cmp.Or(failure, err); err != nil {
			return err
		}
	}
	return nil
}
