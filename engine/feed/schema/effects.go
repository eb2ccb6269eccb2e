package schema

// Effects is what a commit means for memory and for subscribers. It points into
// the operations and the Tx, and is valid until the next Begin.
type Effects struct {
	Posts     []PostEffect
	Users     []UserEffect
	Recounted []uint64 // posts whose counts may have changed
	Purges    int64    // erasures that it finished

	Alterations []Alteration
	Reloads     []Reload
	Views       []ViewEffect
}

// Effects returns those of the commit so far.
func (tx *Tx) Effects() *Effects { return &tx.effects }

// PostEffect is a post that has come, changed or gone.
type PostEffect struct {
	Kind   ChangeKind
	Post   *Post
	Logged bool
	Bound  *Post // as in a Change
	// Rejudge is set when a repost has come or gone below another copy, which it hid or now hides.
	Rejudge bool
	// Altered is set when its item or tags have changed. If that may have moved it to other feeds, Was is the post as it was.
	Altered bool
	Was     *Post
}

// ChangeKind is stored.
type ChangeKind byte

// The kinds.
const (
	ChangePost ChangeKind = iota
	ChangeEdit
	ChangeDelete
	// ChangeReload has the feed's followers reload, and ChangeStrangers those of them who do not follow the item's author.
	ChangeReload
	ChangeStrangers
)

// String is the word that clients get.
func (k ChangeKind) String() string {
	return [...]string{"post", "edit", "delete", "reload", "reload"}[k]
}

// UserEffect is a change to what a user owns.
type UserEffect struct {
	Kind UserEffectKind
	ID   uint32
	Name []byte
	IDs  []uint32 // the feeds, the actor, or whom the filter is about
	Post uint64   // what a notification is tied to, or what they have reacted to
	Late bool     // the notification is not the latest, as one from a dump may not be
}

// UserEffectKind says what has changed.
type UserEffectKind byte

// The kinds.
const (
	SourcesAdded UserEffectKind = iota
	SourcesRemoved
	FiltersEdited
	EngagementChanged
	GroupsChanged
	Notified
	Erased
	ListsEdited
	Suspension
)

func (tx *Tx) Affect(user *Draft, kind UserEffectKind, ids ...uint32) {
	tx.effects.Users = append(tx.effects.Users, UserEffect{Kind: kind, ID: user.ID, Name: user.Name, IDs: ids})
}

// ViewEffect is a change to the set of posts that a user has viewed. Dropped comes after Added.
type ViewEffect struct {
	User           uint32
	Added, Dropped []uint64
}

// Alteration tells memory whose posts may now be judged otherwise.
type Alteration struct {
	Account uint32
	// Kind is whom it concerns: all readers, those who do not follow the account or, for an edit, those who filter words.
	Kind ChangeKind
}

func (tx *Tx) Alter(kind ChangeKind, account uint32) {
	tx.effects.Alterations = append(tx.effects.Alterations, Alteration{account, kind})
}

// Reload is one that has been logged for a feed.
type Reload struct {
	Kind         ChangeKind
	Author, Feed uint32
}
