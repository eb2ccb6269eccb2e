package timeline

import (
	"bytes"
	"slices"

	"github.com/tidwall/redcon"

	"feedline/engine/feed/schema/engagement"
)

var noKinds = redcon.AppendArray(nil, 0)

// ownReactions finds the viewer's reactions for the entries of one page.
type ownReactions struct {
	actions engagement.Actions
	opened  bool
	kinds   [][]byte
	encoded []byte
}

func (s *Session) openReactions() *ownReactions {
	own := &s.page.own
	if !own.opened {
		own.actions, own.opened, own.encoded = engagement.OpenActions(&s.Reader, s.Viewer.Incarnation), true, own.encoded[:0]
	}
	return own
}

// mine returns the kinds that the viewer gave a post, as a RESP array.
func (s *Session) mine(post uint64) []byte {
	if b := &s.Inbox; b.Active {
		if !b.HasReacted {
			b.Reacted, b.HasReacted = s.openReactions().actions.Newest(&s.Reader), true
		}
		if b.Reacted.Lacks(post) {
			return noKinds
		}
	}
	own := s.openReactions()
	own.kinds = own.kinds[:0]
	own.actions.EachKind(&s.Reader, post, func(kind uint32) { own.kinds = append(own.kinds, engagement.Kinds.Name(&s.Reader, kind)) })
	if len(own.kinds) == 0 {
		return noKinds
	}
	slices.SortFunc(own.kinds, bytes.Compare)
	start := len(own.encoded)
	own.encoded = redcon.AppendArray(own.encoded, len(own.kinds))
	for _, kind := range own.kinds {
		own.encoded = redcon.AppendBulk(own.encoded, kind)
	}
	return own.encoded[start:]
}
