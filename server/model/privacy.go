package model

import "slices"

// Audience is the kind of a post's audience, as entries name it.
type Audience string

const (
	Public    Audience = "public"
	Followers Audience = "followers"
	Mentioned Audience = "mentioned"
	Listed    Audience = "list"
	Only      Audience = "only"
	Inherited Audience = "inherited"
)

// maySee is the one rule, for a live post. The public is the viewer "".
func (m *Model) maySee(viewer string, p *Post) bool {
	return !m.removed(p) && !m.blockBetween(viewer, p.Author) && m.inAudience(viewer, p) &&
		(p.Original == "" || m.maySee(viewer, m.content(p)))
}

// MaySee reports whether a post is live and viewer, or the public for "", may see it.
func (m *Model) MaySee(viewer, id string) bool {
	return m.live(id) != nil && m.maySee(viewer, m.Find(id))
}

// Bodies returns the bodies of all the posts that viewer, or the public for "", may see.
func (m *Model) Bodies(viewer string) []string {
	var bodies []string
	for _, p := range m.LivePosts(func(p *Post) bool { return m.maySee(viewer, p) }) {
		bodies = append(bodies, p.body)
	}
	return bodies
}

func (m *Model) removed(p *Post) bool { return p.TakenDown || m.Suspended[p.Author] }

func (m *Model) inAudience(viewer string, p *Post) bool {
	if viewer == p.Author && !m.authorErased(p) {
		return true
	}
	switch p.Audience {
	case Followers:
		return m.isFollowing(viewer, p.Author) || m.mentions(p, viewer)
	case Mentioned:
		return m.mentions(p, viewer)
	case Listed:
		return m.Members[Member{p.Author, p.list, viewer}]
	case Only:
		return slices.ContainsFunc(p.To, func(feed string) bool { return m.isFollowing(viewer, feed) && m.erased[feed] < p.tagged })
	case Inherited:
		return m.inInheritedAudience(viewer, p)
	}
	return m.admits(p.Author, viewer)
}

// admits reports whether author's public posts are for viewer.
func (m *Model) admits(author, viewer string) bool {
	return !m.Private[author] || m.isFollowing(viewer, author)
}

func (m *Model) inInheritedAudience(viewer string, p *Post) bool {
	setter := m.Find(p.Setter)
	if m.authorErased(setter) {
		return false
	}
	for above := p; above.ID != setter.ID; {
		if above = m.Find(above.Parent); above.Author == viewer && !m.authorErased(above) {
			return true
		}
	}
	if setter.Audience == Public {
		return m.admits(p.Author, viewer)
	}
	return m.inAudience(viewer, setter)
}

// authorErased reports whether the name that wrote p has since passed to another owner.
func (m *Model) authorErased(p *Post) bool { return !p.arrivedAfter(m.erased[p.Author]) }

// mentions reports whether p mentions the present owner of a name.
func (m *Model) mentions(p *Post, user string) bool {
	return slices.Contains(p.mentions, user) && m.erased[user] < p.tagged
}

// mentionedIn lists those whom p mentions.
func (m *Model) mentionedIn(p *Post) []string {
	return slices.DeleteFunc(slices.Clone(p.mentions), func(user string) bool { return !m.mentions(p, user) })
}

func (m *Model) mayReply(user string, p *Post) bool {
	return user == p.Author || p.Replies == "everyone" || p.Replies != "nobody" && m.mentions(p, user) ||
		p.Replies == "followers" && m.isFollowing(user, p.Author)
}

// objections lists the errors that stop user from replying or reacting to id.
func (m *Model) objections(user, id string) []string {
	switch p := m.target(id); {
	case p != nil && m.blockBetween(user, p.Author):
		return []string{"BLOCKED"}
	case p == nil || !m.maySee(user, p) && !m.firstRelease:
		return []string{"NOPOST"}
	}
	return nil
}

// objectionsToSharing lists the errors that stop user from reposting or quoting id.
func (m *Model) objectionsToSharing(user, id string) []string {
	objections := m.objections(user, id)
	if len(objections) == 0 && !m.maySee("", m.target(id)) {
		return []string{"ERR"}
	}
	return objections
}

// suspension lists the error that stops user from adding anything, if there is one.
func (m *Model) suspension(user string) []string {
	if m.Suspended[user] {
		return []string{"SUSPENDED"}
	}
	return nil
}
