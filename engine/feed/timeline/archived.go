package timeline

import (
	"maps"
	"slices"

	"feedline/engine/feed/encoded"
	"feedline/engine/feed/hot"
	"feedline/engine/feed/schema"
	"feedline/engine/feed/schema/bodies"
	"feedline/engine/feed/schema/export"
	"feedline/engine/refusal"
)

// A read never waits for the archive, since it may hold its reader's lock. It notes the bodies that it
// lacks, and ends with ErrUnfetched. Its caller fetches them all at once and runs it again.

const (
	// ErrUnfetched reaches only a script. Every node runs that, so it cannot depend on a fetch.
	ErrUnfetched = refusal.Error("ARCHIVE a script cannot read a body that is in the archive")

	errTooManyRounds = refusal.Error("ARCHIVE the read has to pass over too many archived posts")
)

const (
	// maxRounds bounds how often a read runs again.
	maxRounds = 256
	// A word filter passes over this many bodies that it lacks, to have them fetched too: more in each round.
	firstReadAhead, maxReadAhead = 8, 1 << 14
)

// Archive is where old bodies are.
type Archive interface {
	NewFetcher() bodies.Fetcher
	// Exporting runs snapshot, and keeps all that it points to until release is called.
	Exporting(snapshot func()) (from export.Fetching, release func())
}

// Bodies is the archived bodies that one command's reads have asked for.
type Bodies struct {
	wanted  map[uint64]bodies.Location
	fetcher bodies.Fetcher
	rounds  int
}

// Fetch waits for those that are wanted.
func (b *Bodies) Fetch(from Archive) error {
	switch b.rounds++; {
	case from == nil:
		return bodies.ErrNoArchive
	case b.rounds > maxRounds:
		return errTooManyRounds
	case b.fetcher == nil:
		b.fetcher = from.NewFetcher()
	}
	wanted := slices.Collect(maps.Values(b.wanted))
	b.wanted = nil
	return b.fetcher.Fetch(wanted)
}

// Close frees them.
func (b *Bodies) Close() {
	if b.fetcher != nil {
		b.fetcher.Close()
	}
	*b = Bodies{}
}

func (b *Bodies) has(p *schema.Post) bool { return b.fetcher != nil && b.fetcher.Has(p) }

// fill gives a post its body, if that is archived.
func (b *Bodies) fill(p *schema.Post) error {
	switch {
	case !p.IsArchived():
		return nil
	case !b.has(p):
		return ErrUnfetched
	}
	return b.fetcher.Fill(p)
}

// Guesses counts the verdicts of this read that lacked a body. If there are any, it ends with ErrUnfetched.
func (s *Session) Guesses() int { return s.guesses }

// guessFiltered is the verdict on a body that has yet to be fetched.
func (s *Session) guessFiltered() bool {
	s.guesses++
	return s.Bodies.rounds > 0 && s.guesses <= min(firstReadAhead<<min(s.Bodies.rounds, 16), maxReadAhead)
}

// forgoBodies follows the refresh of an inbox, which may judge posts far below the page. The read
// then runs again with no inbox and without those bodies, so that it waits only for those that it needs.
func (s *Session) forgoBodies() {
	if s.guesses > 0 && s.Bodies.rounds == 0 {
		clear(s.Bodies.wanted)
	}
}

// WithBody reads a stored post and all of its body, or returns nil. It reports false if the body has to be fetched first.
func (s *Session) WithBody(seq uint64) (_ *schema.Post, whole bool) {
	if _, wanted := s.Bodies.wanted[seq]; wanted {
		s.unfetched = true
		return nil, false
	}
	p := schema.Posts.Get(&s.Reader, seq, schema.MaxBodyBytes)
	if p != nil && p.IsArchived() { // its segment must be of the same moment
		p = schema.Posts.Get(s.Frozen(), seq, schema.MaxBodyBytes)
	}
	switch {
	case p == nil || !p.IsArchived():
	case !s.fetched(p):
		return nil, false
	case p.Body == nil:
		s.Fail(s.Bodies.fill(p))
	}
	return p, true
}

// fetched reports whether a post from the frozen store has had its body fetched, and if not asks for it.
// Memory then caches the body, like any other.
func (s *Session) fetched(p *schema.Post) bool {
	b := &s.Bodies
	if !b.has(p) {
		if b.wanted == nil {
			b.wanted = map[uint64]bodies.Location{}
		}
		b.wanted[p.Seq], s.unfetched = bodies.Segments.Locate(s.Frozen(), p), true
		return false
	}
	if p.BodyBytes <= hot.MaxBodyBytes {
		if s.Fail(b.fill(p)); s.Err == nil {
			s.Memory.KeepPost(s.Frozen().State, &p.Item, encoded.NewContent(p, hot.MaxBodyBytes))
			s.grew = true
		}
	}
	return true
}

// wantPageBodies asks for the archived bodies that the page will send, so that writing it cannot fail for one.
func (s *Session) wantPageBodies() {
	page := &s.page
	if page.session == nil || !page.style.SendsBodies() || s.Memory.State().Archive == nil {
		return
	}
	for _, entries := range [...][]Entry{page.Entries, page.nested} {
		for i := range entries {
			if e := &entries[i]; e.Shown != nil && e.Shown.LacksBody() {
				if p := schema.Posts.Head(s.Frozen(), e.Subject()); p != nil && p.IsArchived() {
					s.fetched(p)
				}
			}
		}
	}
}
