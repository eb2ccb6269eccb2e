package oplog

// These are the layouts that the first release wrote, in the order of their indexes.
// They describe stored bytes, and must never change.

var releasedFeedOps = []any{
	struct{}{}, // Boot
	struct { // Publish
		Author, Body, ID, ReplyTo []byte
		At                        int64
		To                        [][]byte
		Only                      bool
	}{},
	struct { // Repost
		User, Post, ID []byte
		At             int64
	}{},
	struct{ User, Post []byte }{}, // Unrepost
	struct { // Edit
		ID, Body []byte
		At       int64
	}{},
	struct{ IDs [][]byte }{}, // Delete
	struct { // Follow
		User  []byte
		Feeds [][]byte
	}{},
	struct { // Unfollow
		User  []byte
		Feeds [][]byte
	}{},
	struct { // Mute
		User, Other []byte
		RepostsOnly bool
		ForMs       int64
	}{},
	struct{ User, Other []byte }{}, // Unmute
	struct{ User, Other []byte }{}, // Block
	struct{ User, Other []byte }{}, // Unblock
	struct { // EditList
		User, List []byte
		Feeds      [][]byte
		Add        bool
	}{},
	struct{ User, Post, Kind []byte }{}, // React
	struct{ User, Post, Kind []byte }{}, // Unreact
	struct { // Score
		Post       []byte
		Prediction float64
	}{},
	struct { // See
		User, Cursor  []byte
		Notifications bool
	}{},
	struct{ User, Actor, Verb, Object []byte }{}, // Notify
	struct{ User, Actor, Verb, Object []byte }{}, // Unnotify
	struct{ User, Verb, Object []byte }{},        // MarkRead
	struct{ User []byte }{},                      // Erase
	struct{}{},                                   // Sweep
	struct { // Prune
		From   []byte
		Before int64
	}{},
	struct{ Record releasedRecord }{}, // Restore
}

var releasedKeyOps = []any{
	struct { // Set
		Name                                         releasedName
		Text                                         []byte
		ExpiresAt                                    int64
		KeepExpiry, OnlyNew, OnlyExisting, ReturnOld bool
		Quota                                        releasedQuota
	}{},
	struct { // SetMany
		DB      int
		Pairs   [][]byte
		OnlyNew bool
		Quota   releasedQuota
	}{},
	struct { // Splice
		Name   releasedName
		Text   []byte
		Offset int64
		AtEnd  bool
		Quota  releasedQuota
	}{},
	struct { // GetAndExpire
		Name    releasedName
		At      int64
		Persist bool
	}{},
	struct { // Add
		Counter releasedCounter
		Step    int64
		Quota   releasedQuota
	}{},
	struct { // AddFloat
		Counter releasedCounter
		Step    []byte
		Quota   releasedQuota
	}{},
	struct { // SetFields
		Name    releasedName
		Pairs   [][]byte
		OnlyNew bool
		Quota   releasedQuota
	}{},
	struct { // DeleteFields
		Name   releasedName
		Fields [][]byte
	}{},
	struct { // Delete
		DB   int
		Keys [][]byte
	}{},
	struct { // Rename
		From    releasedName
		To      []byte
		OnlyNew bool
	}{},
	struct { // Flush
		DB  int
		All bool
	}{},
	struct { // Expire
		Name                              releasedName
		At                                int64
		IfNone, IfAny, IfLater, IfEarlier bool
	}{},
	struct{ Name releasedName }{},      // Persist
	struct{ Victims []releasedName }{}, // Reap
	struct { // Evict
		Victims     []releasedName
		Version     uint64
		TargetBytes int64
	}{},
}

type releasedName struct {
	DB  int
	Key []byte
}

type releasedQuota struct {
	Bytes  int64
	Strict bool
}

type releasedCounter struct {
	Name    releasedName
	InField bool
	Field   []byte
}

type releasedWatch struct {
	Name    releasedName
	Version uint64
	Existed bool
}

type releasedRecord struct {
	Type                                        string
	Version, Sequence, Records                  int64
	ID, Author, User, Other, List               []byte
	Feeds                                       [][]byte
	Kind, Actor, Verb, Object                   []byte
	Time                                        int64
	Body, RepostOf, ReplyTo, ReplyToAuthor, Via []byte
	To                                          [][]byte
	Only                                        bool
	Edited                                      int64
	Score                                       float64
	RepostsOnly, Seen, Read                     bool
	Above, Late                                 []byte
	DB                                          int64
	Key, Field                                  []byte
	Offset                                      int64
	Value                                       []byte
	Expires                                     int64
}
