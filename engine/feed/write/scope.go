package write

// Aspects are parts of the stored data that change independently. They tell
// when a write cannot alter the answer to a read, so that the two may swap places.
type Aspects uint8

// The first two are shared by all users. The others are each user's own.
const (
	Posts         Aspects = 1 << iota // and whatever no other aspect covers
	Reactions                         // with counts, predictions and affinities
	Sources                           // follows, lists, mutes and filters
	SeenMark                          // of the timeline
	Notifications                     // with their seen mark
	Views                             // of posts

	AllAspects    = Posts | Reactions | Sources | SeenMark | Notifications | Views
	sharedAspects = Posts | Reactions
)

// Scope is what a write can change, or what a read depends on.
type Scope struct {
	Aspects Aspects
	User    []byte // whose own aspects these are; nil for anyone's
}

// ScopeOf returns what an operation can change.
func ScopeOf(op Op) Scope {
	switch op := op.(type) {
	case *React, *Unreact:
		return Scope{Aspects: Reactions | Notifications}
	case *Score:
		return Scope{Aspects: Reactions}
	case *Follow:
		return Scope{Sources, op.User}
	case *Unfollow:
		return Scope{Sources, op.User}
	case *EditList: // a list can be an audience
		return Scope{Aspects: Sources}
	case *Filter:
		return Scope{Sources, op.User}
	case *Mute:
		return Scope{Sources, op.User}
	case *Unmute:
		return Scope{Sources, op.User}
	case *See:
		if op.Notifications {
			return Scope{Notifications, op.User}
		}
		return Scope{SeenMark, op.User}
	case *View:
		return Scope{Views, op.User}
	case *Notify:
		return Scope{Notifications, op.User}
	case *Unnotify:
		return Scope{Notifications, op.User}
	case *MarkRead:
		return Scope{Notifications, op.User}
	}
	return Scope{Aspects: AllAspects}
}

// Footprint is the scopes of several writes together. Its zero value is empty.
type Footprint struct {
	anyone, everyone Aspects // changed for some user, and for all
	users            map[string]Aspects
}

// Add takes in a write's scope.
func (f *Footprint) Add(write Scope) {
	f.anyone |= write.Aspects
	if write.User == nil {
		f.everyone |= write.Aspects
		return
	}
	if f.users == nil {
		f.users = map[string]Aspects{}
	}
	f.everyone |= write.Aspects & sharedAspects
	f.users[string(write.User)] |= write.Aspects
}

// Touches reports whether the writes can alter the answer to a read.
func (f *Footprint) Touches(read Scope) bool {
	if read.User == nil {
		return f.anyone&read.Aspects != 0
	}
	return (f.everyone|f.users[string(read.User)])&read.Aspects != 0
}
