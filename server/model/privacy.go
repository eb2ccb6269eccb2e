package model

import "slices"

// audience is the kind of a post's audience, as entries name it.
type audience string

const (
	public    audience = "public"
	followers audience = "followers"
	mentioned audience = "mentioned"
	listed    audience = "list"
	only      audience = "only"
	inherited audience = "inherited"
)

// maySee is the one rule, for a live post. The public is the viewer "".
func (m *Model) maySee(viewer string, p *post) bool {
	return !m.removed(p) && !m.blockBetween(viewer, p.author) && m.inAudience(viewer, p) &&
		(p.original == "" || m.maySee(viewer, m.content(p)))
}

// MaySee reports whether a post is live and viewer, or the public for "", may see it.
func (m *Model) MaySee(viewer, id string) bool {
	return m.live(id) != nil && m.maySee(viewer, m.find(id))
}

// Bodies returns the bodies of all the posts that viewer, or the public for "", may see.
func (m *Model) Bodies(viewer string) []string {
	var bodies []string
	for _, p := range m.livePosts(func(p *post) bool { return m.maySee(viewer, p) }) {
		bodies = append(bodies, p.body)
	}
	return bodies
}

func (m *Model) removed(p *post) bool { return p.takenDown || m.suspended[p.author] }

func (m *Model) inAudience(viewer string, p *post) bool {
	if viewer == p.author && !m.authorErased(p) {
		return true
	}
	switch p.audience {
	case followers:
		return m.isFollowing(viewer, p.author) || m.mentions(p, viewer)
	case mentioned:
		return m.mentions(p, viewer)
	case listed:
		return m.members[member{p.author, p.list, viewer}]
	case only:
		return slices.ContainsFunc(p.to, func(feed string) bool { return m.isFollowing(viewer, feed) && m.erased[feed] < p.tagged })
	case inherited:
		return m.inInheritedAudience(viewer, p)
	}
	return m.admits(p.author, viewer)
}

// admits reports whether author's public posts are for viewer.
func (m *Model) admits(author, viewer string) bool {
	return !m.private[author] || m.isFollowing(viewer, author)
}

func (m *Model) inInheritedAudience(viewer string, p *post) bool {
	setter := m.find(p.setter)
	if m.authorErased(setter) {
		return false
	}
	for above := p; above.id != setter.id; {
		if above = m.find(above.parent); above.author == viewer && !m.authorErased(above) {
			return true
		}
	}
	if setter.audience == public {
		return m.admits(p.author, viewer)
	}
	return m.inAudience(viewer, setter)
}

// authorErased reports whether the name that wrote p has since passed to another owner.
func (m *Model) authorErased(p *post) bool { return !p.arrivedAfter(m.erased[p.author]) }

// mentions reports whether p mentions the present owner of a name.
func (m *Model) mentions(p *post, user string) bool {
	return slices.Contains(p.mentions, user) && m.erased[user] < p.tagged
}

// mentionedIn lists those whom p mentions.
func (m *Model) mentionedIn(p *post) []string {
	return slices.DeleteFunc(slices.Clone(p.mentions), func(user string) bool { return !m.mentions(p, user) })
}

func (m *Model) mayReply(user string, p *post) bool {
	return user == p.author || p.replies == "everyone" || p.replies != "nobody" && m.mentions(p, user) ||
		p.replies == "followers" && m.isFollowing(user, p.author)
}

// objections lists the errors that stop user from replying or reacting to id.
func (m *Model) objections(user, id string) []string {
	switch p := m.target(id); {
	case p != nil && m.blockBetween(user, p.author):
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
	if m.suspended[user] {
		return []string{"SUSPENDED"}
	}
	return nil
}
