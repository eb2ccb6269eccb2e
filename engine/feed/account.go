package feed

// life is an account between two erasures. A key that holds an earlier life is
// dead, whether or not the sweep has reached it.
type life struct{ id, generation uint32 }

// account is the stored record of a user or feed. Ids count up from 1 and are never reused.
type account struct {
	name string
	standing
}

// standing is all of an account but its name.
type standing struct {
	life
	posts, followers, following int64
	mutes, blocks, lists        int64
	blockers                    int64 // others' blocks on this account, which outlive its erasure
	groups                      int64

	firstPost   uint64 // where the purge after an erasure starts
	changed     uint64 // when its sources or filters last changed
	oldestGroup uint64 // no group's latest activity is older, so eviction seeks past old tombstones

	seen              position // entries at or above this gap are unread
	seenArrival       uint64   // and so are those a little below it that arrived after this
	notificationsSeen uint64   // groups with activity at or above this are unseen
}

func (r record) account(a *account) record {
	return r.uint(uint64(len(a.name))).raw([]byte(a.name)).id(a.generation).
		int(a.posts).int(a.followers).int(a.following).
		int(a.mutes).int(a.blocks).int(a.lists).int(a.blockers).int(a.groups).
		uint(a.firstPost).uint(a.changed).uint(a.oldestGroup).
		int(a.seen.time).uint(a.seen.seq).uint(a.seenArrival).uint(a.notificationsSeen)
}

func (d *decoder) account(id uint32) account {
	return account{string(d.text()), standing{
		life:  life{id, d.id()},
		posts: d.int(), followers: d.int(), following: d.int(),
		mutes: d.int(), blocks: d.int(), lists: d.int(), blockers: d.int(), groups: d.int(),
		firstPost: d.uint(), changed: d.uint(), oldestGroup: d.uint(),
		seen: position{d.int(), d.uint()}, seenArrival: d.uint(), notificationsSeen: d.uint(),
	}}
}

// storedAccount returns the zero account for an id that has none.
func (f *facts) storedAccount(id uint32) (a account) {
	if id != 0 {
		f.read(accountKey(id), func(d *decoder) { a = d.account(id) })
	}
	return a
}

// storedID returns 0 for a name that has no account.
func (f *facts) storedID(name []byte) uint32 { return uint32(f.number(nameKey(name))) }

// blocks reports whether a has blocked b.
func (f *facts) blocks(a, b *standing) bool {
	return a.blocks > 0 && b.blockers > 0 && f.has(a.key(ownBlocks).u32(b.id))
}

// follows reports whether user follows feed.
func (f *facts) follows(user, feed life) bool { return f.has(followerKey(feed, user)) }

// mute is the stored record of a mute. An expired one stays for a while, so
// that FCHANGES can tell that a filter changed.
type mute struct {
	repostsOnly bool
	until       int64 // 0 is for good
}

func (m mute) holds(now int64) bool { return m.until == 0 || now < m.until }

func (r record) mute(m mute) record {
	if m.repostsOnly {
		return r.byte(1).int(m.until)
	}
	return r.byte(0).int(m.until)
}

func (d *decoder) mute() mute { return mute{d.byte() != 0, d.int()} }

func (f *facts) storedMute(user life, other uint32) (m mute, found bool) {
	found = f.read(user.key(ownMutes).u32(other), func(d *decoder) { m = d.mute() })
	return m, found
}
