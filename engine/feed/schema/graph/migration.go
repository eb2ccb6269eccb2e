package graph

import (
	"feedline/engine/feed/record"
	"feedline/engine/feed/schema"
)

// These write one side of a follow and keep no count in step, for a migration.

// MigrateFollower writes the feed's side.
func MigrateFollower(tx *schema.Tx, feed schema.Incarnation, f schema.Follower) {
	tx.Set(followerKey(feed, f), nil)
}

// HasMigratedFollower reports whether MigrateFollower has written that.
func HasMigratedFollower(tx *schema.Tx, feed schema.Incarnation, f schema.Follower) bool {
	return tx.Has(followerKey(feed, f))
}

// MigrateFollowing writes the chunk of a user's follows that ends at a bound.
func MigrateFollowing(tx *schema.Tx, user schema.Incarnation, bound uint32, feeds []schema.Member) {
	s, only := following(user), bound == lastChunk
	tx.Each(s, s.key(bound), record.Ascending, func(_ []byte, d *record.Decoder) bool { only, _ = false, d.Raw(); return false })
	tx.Set(s.key(bound), appendMembers(tx.Value(), feeds, only))
}
