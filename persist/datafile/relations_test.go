package datafile

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// shown is what a dry run tells of a file: its rows without their lines, and then its notes and skipped rows.
func shown[Row fmt.Stringer](read func(io.Reader, Options, func(Row) error) error, file string, options Options) (rows, remarks string, err error) {
	var lines, said []string
	options.Note = func(text string) { said = append(said, text) }
	options.Skip = options.Note
	err = read(strings.NewReader(file), options, func(row Row) error {
		_, text, _ := strings.Cut(row.String(), ": ")
		lines = append(lines, strings.ReplaceAll(text, `"`, ""))
		return nil
	})
	return strings.Join(lines, "; "), strings.Join(said, "; "), err
}

func TestBlocksAndMutesAreReadLikeFollows(t *testing.T) {
	for name, file := range sameEdges {
		if lower := strings.ToLower(file); strings.Contains(lower, "follow") || strings.Contains(lower, "feed") {
			continue
		}
		for _, rel := range []*Relation{Blocks, Mutes} {
			rows, _, err := shown(rel.Read, file, Options{})
			require.NoError(t, err, name)
			require.Equal(t, fmt.Sprintf("1 %s 2; 3 %[1]s 4", rel.verb), rows, name)
		}
	}
}

func TestBlocksAndMutes(t *testing.T) {
	const mastodon = "id,created_at,updated_at,hide_notifications,account_id,target_account_id,expires_at\n"
	for _, c := range []struct {
		rel                      *Relation
		file, user, rows, remark string
	}{
		{Blocks, "id,created_at,updated_at,account_id,target_account_id,uri\n7,x,x,1,2,\n", "", "1 blocks 2", "uri"},
		{Blocks, "Blocked;Blocker;Blocked at\nbob;ann;2024-03-25\n", "", "ann blocks bob", "Blocked at"},
		{Blocks, "user_id,blocked_user_id,deleted_at\n1,2,\n1,3,2024-03-25\n", "", "1 blocks 2", "deleted"},
		{Blocks, "bob@a.social\ncy@b.social\n", "me", "me blocks bob@a.social; me blocks cy@b.social", "no header"},
		{Mutes, "Account address,Hide notifications\nbob@a.social,true\ncy@b.social,false\n", "me", "me mutes bob@a.social; me mutes cy@b.social", "hides those too"},
		{Mutes, mastodon + "7,x,x,t,1,2,\n8,x,x,t,1,3,2999-01-01 00:00:00\n9,x,x,t,1,4,2024-03-25 12:00:00\n", "", "1 mutes 2; 1 mutes 3, until 2999-01-01T00:00:00Z", "expired"},
		{Mutes, "muter,muted,until\n1,2,infinity\n1,3,9999-12-31\n1,4,0\n1,5,NULL\n", "", "1 mutes 2; 1 mutes 3; 1 mutes 4; 1 mutes 5", ""},
		{Mutes, `{"user":1,"other":"#go","reposts_only":true}`, "", "1 mutes #go, reposts only", ""},
		{Mutes, "muted,muter,expires\n#go,ann,70368744177664\n", "", "ann mutes #go, until 4199-11-24T01:22:57.664Z", ""},
	} {
		rows, remarks, err := shown(c.rel.Read, c.file, Options{User: c.user})
		require.NoError(t, err, c.file)
		require.Equal(t, c.rows, rows)
		require.Contains(t, remarks, c.remark)
	}
	for _, c := range []struct {
		rel        *Relation
		file, want string
	}{
		{Blocks, "follower,followee\n1,2\n", "--columns BLOCKER,BLOCKED"},
		{Blocks, "account_id,target_account_id,show_reblogs\n1,2,t\n", "another kind of file"},
		{Blocks, mastodon + "7,x,x,f,1,2,\n", "another kind of file"},
		{Blocks, "blocker,blocked,expires_at\n1,2,2999-01-01\n", "--where 'expires_at="},
		{Mutes, "Account address,Hide notifications\nbob@a.social,true\n", "--user"},
		{Mutes, "muter,muted,expires\n1,2,3600\n", `line 2: the expiry "3600" is before March 1973`},
		{Mutes, "muter,muted,expires\n1,2,70368744177665\n", "after the year 4199"},
		{Mutes, "muter,muted,expires\n1,2,01/02/2999\n", "--date-order"},
		{Mutes, "muter,muted,reposts_only\n1,2,some\n", "not true or false"},
	} {
		_, _, err := shown(c.rel.Read, c.file, Options{})
		require.ErrorContains(t, err, c.want, c.file)
	}
}

func TestReactions(t *testing.T) {
	const mastodon = "id,created_at,updated_at,account_id,status_id\n7,x,x,1,2\n"
	for _, c := range []struct {
		file    string
		options Options
		want    string
	}{
		{mastodon, Options{Kind: "like"}, "like, private false"},
		{mastodon, Options{Kind: "bookmark"}, "bookmark, private true"},
		{mastodon, Options{Kind: "later", Private: true}, "later, private true"},
		{"Likes\nPost ID;Emoji;User;Type\n2;👍;1;Reaction\n", Options{}, "👍, private false"},
		{"user,post,type,is_private\n1,2,bookmark,f\n", Options{}, "bookmark, private false"},
		{"user,post,kind,deleted\n1,2,,0\n1,3,like,1\n", Options{Kind: "star"}, "star, private false"},
		{`{"userId":1,"postId":2,"reaction":"like","private":true}`, Options{}, "like, private true"},
		{"1\t2\tlike\n", Options{Columns: []string{"1", "2", "3"}}, "like, private false"},
	} {
		rows, _, err := shown(ReadReactions, c.file, c.options)
		require.NoError(t, err, c.file)
		require.Equal(t, "user 1, post 2, kind "+c.want, rows)
	}
	for file, want := range map[string]string{
		mastodon:                                     "--kind",
		"user,post,kind\n1,2,\n":                     "line 2: the kind is missing",
		`{"user":1,"kind":"like"}`:                   "the object has no post",
		"user,post,kind\n1,2,reposts\n":              "line 2: ",
		"user,post,kind\n1,5.7E+17,like\n":           "spreadsheet",
		"user,post,kind,private\n1,2,like,friends\n": "not true or false",
		"user,post,kind,hidden\n1,2,like,t\n":        "--where 'hidden=",
	} {
		_, _, err := shown(ReadReactions, file, Options{})
		require.ErrorContains(t, err, want, file)
	}
}
