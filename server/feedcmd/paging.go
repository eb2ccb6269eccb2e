package feedcmd

import (
	"feedline/engine/feed/query"
	"feedline/engine/feed/timeline"
)

// Parts of the syntax that reads share.
const (
	namesSyntax  = " [COUNT n] [CURSOR cursor]"
	pageSyntax   = " [COUNT n] [BEFORE cursor | AFTER cursor]"
	labelSyntax  = " [WITH label]... [WITHOUT label]..."
	extrasSyntax = " [WITHCOUNTS] [EXPAND] [PROFILES prefix]"
	styleSyntax  = " [IDS]" + extrasSyntax
)

// maxChoices bounds the labels or verbs that one read names.
const maxChoices = 100

// options says which a read takes besides COUNT and a cursor.
type options uint8

const (
	withList options = 1 << iota
	withLabels
	withAs
	withKinds
	withStyle
	withPinned
	withDirect
)

// query reads the options of a page.
func (a *feedArgs) query(q *query.Page, takes options) {
	q.Count = defaultCount
	for a.nextOption() {
		switch {
		case a.is("COUNT"):
			q.Count = a.count()
		case a.is("BEFORE"), a.is("AFTER"):
			if q.Cursor != nil {
				a.failf("ERR give one cursor, with BEFORE or with AFTER")
			}
			if q.After = a.is("AFTER"); q.After {
				q.Cursor = a.value("AFTER")
			} else {
				q.Cursor = a.value("BEFORE")
			}
		case a.style(&q.Style), a.selection(&q.Selection, takes):
		case takes&withAs != 0 && a.is("AS"):
			q.As = a.name("AS")
		case takes&withKinds != 0 && a.is("NOREPLIES"):
			q.NoReplies = true
		case takes&withKinds != 0 && a.is("NOREPOSTS"):
			q.NoReposts = true
		case takes&withPinned != 0 && a.is("PINNED"):
			q.Pinned = true
		case takes&withDirect != 0 && a.is("DIRECT"):
			q.Direct = true
		default:
			a.unknown()
		}
	}
	if q.Pinned && q.Cursor != nil {
		a.failf("ERR PINNED is one page, and takes no cursor")
	}
}

// selection reports whether the current option chooses a list or labels.
func (a *feedArgs) selection(sel *timeline.Selection, takes options) bool {
	if takes&withList != 0 && a.is("LIST") {
		sel.List = a.name("LIST")
		return true
	}
	return takes&withLabels != 0 && a.labels(&sel.Labels)
}

func (a *feedArgs) labels(labels *timeline.Labels) bool {
	return a.repeated("WITH", &labels.With, maxChoices) || a.repeated("WITHOUT", &labels.Without, maxChoices)
}

// style reports whether the current option is one of style.
func (a *feedArgs) style(style *timeline.Style) bool {
	switch {
	case a.is("IDS"):
		style.IDs = true
	case a.is("WITHCOUNTS"):
		style.WithCounts = true
	case a.is("EXPAND"):
		style.Expand = true
	case a.is("PROFILES"):
		style.Profiles = a.value("PROFILES")
	default:
		return false
	}
	return true
}

// listing reads the options of a list that is read one way.
func (a *feedArgs) listing(takes options) query.Listing {
	q := query.Listing{Count: defaultCount}
	for a.nextOption() {
		if !a.listingOption(&q, "CURSOR", takes) {
			a.unknown()
		}
	}
	return q
}

// listingOption reports whether the current option is one of a listing's, whose cursor has the given word.
func (a *feedArgs) listingOption(q *query.Listing, cursorWord string, takes options) bool {
	switch {
	case a.is("COUNT"):
		q.Count = a.count()
	case a.is(cursorWord):
		q.Cursor = a.value(cursorWord)
	case takes&withAs != 0 && a.is("AS"):
		q.As = a.name("AS")
	default:
		return takes&withStyle != 0 && a.style(&q.Style)
	}
	return true
}
