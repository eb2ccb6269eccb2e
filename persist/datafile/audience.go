package datafile

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// The audiences of a Post, which are a dump's too.
const (
	Public    = "public"
	Followers = "followers"
	Mentioned = "mentioned"
	List      = "list"
)

// The meanings of a file's word that a Post has another way to say.
const (
	unlisted = "unlisted" // public, with this label
	only     = "only"
	unstated = ""
)

const audienceHint = "say what it means with --audiences '%[1]s=followers' (or public, mentioned or list:NAME), or pick the rows to import with --where"

var (
	audienceWords = map[string]string{
		"public": Public, "everyone": Public, "unlisted": unlisted, "followers": Followers, "followersonly": Followers,
		"mentioned": Mentioned, "direct": Mentioned, "limited": Mentioned, "list": List, "only": only, "inherited": unstated,
	}
	wordBreaks = strings.NewReplacer(" ", "", "_", "", "-", "")
	// mastodonWords are what the numbers in Mastodon's statuses.visibility stand for.
	mastodonWords = map[string]string{"0": "public", "1": "unlisted", "2": "private", "3": "direct", "4": "limited"}
)

// audiences reads the audiences of a file's posts, and keeps what the file as a whole must resolve.
type audiences struct {
	*table
	// private means followers in Mastodon, and the author alone in other apps.
	private doubt
	// direct is a post to a name, of which nothing says whether it is a direct message.
	direct doubt
	// If some posts are restricted and some replies inherit, a bad row may be what keeps a reply from the public.
	restricts, inherits bool
	firstBad            error
}

func (a *audiences) unresolved() error {
	if a.restricts && a.inherits && a.firstBad != nil {
		return fmt.Errorf("%w; correct the bad rows or give every reply an audience, since a reply to a post that is left out cannot inherit one", a.firstBad)
	}
	return cmp.Or(a.private.err, a.direct.err)
}

// isStatuses recognises Mastodon's table by columns that other apps lack.
func isStatuses(r row) bool {
	has := func(name string) bool { return slices.Contains(r.free, name) }
	return fold(at(r.header, r.columns[partAudience])) == "visibility" &&
		(has("reblogofid") || has("spoilertext") || has("inreplytoaccountid") || has("inreplytoid") && has("accountid"))
}

// read sets who may see p. Its error must end reading, since replies in other rows may depend on this one.
func (a *audiences) read(r row, p *Post) error {
	p.Only = a.flag(r, partOnly)
	meaning, list, err := a.meaning(r)
	if err, a.fault = cmp.Or(a.fault, err), nil; err != nil {
		return err
	}
	switch list = cmp.Or(list, a.optional(r, partList)); {
	case meaning == List:
		p.List, err = readName("audience's list", list)
	case list != "":
		err = fmt.Errorf("the post names the list %.40q, but its audience is not list; if that column restricts nothing, pass --ignore", list)
	case meaning == unlisted:
		meaning, p.Labels = Public, []string{unlisted}
	}
	if p.Only = p.Only || meaning == only; !p.Only {
		p.Audience = meaning
	} else if meaning != unstated && meaning != Public && meaning != only {
		err = fmt.Errorf("the post has both only and the audience %s; give it one", meaning)
	}
	return err
}

// meaning looks up the row's word. --null does not apply, since 0 may be an audience.
func (a *audiences) meaning(r row) (meaning, list string, _ error) {
	field := strings.TrimSpace(r.value(partAudience))
	word, told := a.Audiences[field]
	if !told {
		if word = field; isNull(field) {
			return unstated, "", nil
		}
	}
	if kind, name, named := strings.Cut(word, ":"); named && strings.EqualFold(kind, List) {
		return List, name, nil
	}
	if named, numbered := mastodonWords[word]; numbered && !told && isStatuses(r) {
		a.noteOnce("visibility is read as Mastodon's: 0 is public, 1 unlisted, 2 followers, and 3 and 4 those mentioned")
		word = named
	}
	word = wordBreaks.Replace(strings.ToLower(word))
	a.private.resolveIf(!told && (word == "unlisted" || word == "direct" || word == "limited"))
	switch meaning, known := audienceWords[word]; {
	case known:
		return meaning, "", nil
	case told:
		return "", "", fmt.Errorf("--audiences gives %.40q the meaning %.40q, which is not public, unlisted, followers, mentioned, only or list:NAME", field, word)
	case word != "private":
		return "", "", fmt.Errorf("the audience %.40q is not understood; "+audienceHint, field)
	case !isStatuses(r):
		a.private.raise(r.line, "the audience %.40q may be the author's followers or the author alone; "+audienceHint, field)
	}
	return Followers, "", nil
}

// observe takes note of a post that will be imported.
func (a *audiences) observe(r row, p Post) {
	if p.Deleted {
		return
	}
	a.inherits = a.inherits || p.Inherits()
	a.direct.resolveIf(r.columns[partOnly] >= 0 || a.choices[partTo] != "")
	if i := slices.IndexFunc(p.To, func(name string) bool { return name[0] != '#' }); i >= 0 && p.Audience == unstated && !p.Only {
		a.direct.raise(r.line, "the post to %q may be public or private; add the column audience or only, or pass --columns to=to if all are public", p.To[i])
	}
	if p.Audience == Mentioned && r.columns[partMentions] < 0 {
		a.noteOnce("some direct posts have no column of mentions, so only their authors will see them")
	}
}
