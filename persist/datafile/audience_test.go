package datafile

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"feedline/engine/feed/schema"
)

// restOf is what a dry run shows after the body, for each row of some further columns.
func restOf(columns string, options Options, rows ...string) (string, error) {
	const start = "1,ann,1711368000,x,"
	text, _, err := shown(ReadPosts, "id,author,time,body,"+columns+"\n"+start+strings.Join(rows, "\n"+start), options)
	return strings.ReplaceAll(text, "id 1, author ann, time 2024-03-25T12:00:00Z, body x, ", ""), err
}

func TestAudienceWords(t *testing.T) {
	for _, c := range []struct{ columns, rows, want string }{
		{"Visibility", "Public", "audience public"},
		{"privacy", "Followers only", "audience followers"},
		{"visibility", "private/direct/limited/unlisted", "audience followers; audience mentioned; audience mentioned; labels [unlisted], audience public"},
		{"audience", "list:Close Friends", "audience list Close Friends"},
		{"audience,audience_list", "list,close", "audience list close"},
		{"audience,to", "only,club/public,club", "to [club], audience only; to [club], audience public"},
		{"audience,to,only", "public,club,t", "to [club], audience only"},
		{"audience,reply_to", ",7/NULL,7/public,7", "reply 7, audience inherited; reply 7, audience inherited; reply 7, audience public"},
		{"visibility,privacy", "followers,", "audience followers"},
		{"audience,repost_of,language", "followers,7,en/unlisted,7,en", "repost 7, audience public"},
	} {
		got, err := restOf(c.columns, Options{}, strings.Split(c.rows, "/")...)
		require.NoError(t, err, c)
		require.Equal(t, c.want, got, c)
	}
	told := Options{Audiences: map[string]string{"0": "mentioned", "private": "followers", "friends": "list:close"}, Null: new("0")}
	got, err := restOf("visibility", told, "0", "private", "friends")
	require.NoError(t, err)
	require.Equal(t, "audience mentioned; audience followers; audience list close", got)
}

func TestAnAudienceInDoubtRefusesTheFile(t *testing.T) {
	options := Options{BadRow: func(error) {}, Audiences: map[string]string{"typo": "folowers"}}
	for _, c := range []struct{ columns, row, want string }{
		{"audience", "friends", `line 2: the audience "friends" is not understood; say what it means with --audiences 'friends=`},
		{"visibility", "0", "--audiences '0="},
		{"visibility,spoiler_text", "5,", `"5" is not understood`},
		{"visibility,spoiler_text", "-1,", `"-1" is not understood`},
		{"privacy,spoiler_text", "0,", `"0" is not understood`},
		{"visibility", "private", "followers or the author alone"},
		{"audience", "typo", `the meaning "folowers"`},
		{"audience", "list", "list is missing"},
		{"audience,list", "public,close", "its audience is not list"},
		{"audience,to,only", "followers,club,t", "both only and the audience"},
		{"audience,to", ",amy", "may be public or private"},
		{"audience,visibility", "public,direct", "--columns audience="},
		{"visibility,privacy", "public,friends", "--where 'privacy="},
	} {
		_, err := restOf(c.columns, options, c.row)
		require.ErrorContains(t, err, c.want, c)
	}
	const lost = "id,author,time,body,audience,reply_to\n1,ann,soon,x,followers,\n2,bob,1711368000,x,%s,1\n"
	_, err := postsOf(fmt.Sprintf(lost, ""), options)
	require.ErrorContains(t, err, "cannot inherit")
	_, err = postsOf(fmt.Sprintf(lost, "followers"), options)
	require.NoError(t, err)
}

func TestMastodonStatuses(t *testing.T) {
	file := "id,uri,text,created_at,updated_at,in_reply_to_id,reblog_of_id,url,sensitive,visibility,spoiler_text,reply,language,conversation_id," +
		"local,account_id,application_id,in_reply_to_account_id,poll_id,deleted_at,edited_at,trendable,ordered_media_attachment_ids,fetched_replies_at,quote_approval_policy\n"
	for i, rest := range []string{`,,,t,0,cw,f,ja`, `,,,f,1,"",f,`, `1,,,f,2,"",t,en`, `,,,f,3,"",f,`, `,,,f,4,"",f,`, `,1,,f,0,"",f,`, `,1,,f,2,"",f,`} {
		file += fmt.Sprintf("%d,u,x,2024-03-25 12:00:00.000123,2024-03-25,%s,8,t,9,1,,,,,,\"{1,2}\",,0\n", i+1, rest)
	}
	var remarks []string
	remark := func(text string) { remarks = append(remarks, text) }
	posts, err := postsOf(file+"8,u,x,2024-03-25,2024-03-25,,,,f,2,,f,,8,t,9,1,,,2024-03-26,,,,,0\n", Options{Note: remark, Skip: remark})
	require.NoError(t, err)
	want := []Post{
		{ID: "1", Audience: Public, Labels: []string{"lang:ja", "sensitive"}},
		{ID: "2", Audience: Public, Labels: []string{"unlisted"}},
		{ID: "3", Audience: Followers, Labels: []string{"lang:en"}, ReplyTo: "1"},
		{ID: "4", Audience: Mentioned}, {ID: "5", Audience: Mentioned}, {ID: "6", Audience: Public, RepostOf: "1"},
	}
	for i := range want {
		want[i].Author, want[i].Time, want[i].Body = "9", noon, "x"
	}
	require.Equal(t, append(want, Post{ID: "8", Author: "9", Time: noon - 12*3600_000, Audience: Followers, Deleted: true}), posts)
	for _, remark := range []string{"spoiler_text", "read as Mastodon's", "only their authors", "a repost that is not public"} {
		require.Contains(t, strings.Join(remarks, "\n"), remark)
	}
}

func TestListsAsPeopleSaveThem(t *testing.T) {
	read := func(key, list string) ([]Post, error) {
		return postsOf(fmt.Sprintf(`{"id":1,"author":"ann","time":1711368000,"body":"",%q:%q}`, key, list), Options{Escapes: "none"})
	}
	for list, want := range map[string]string{
		`["a", 9007199254740993, null]`: "a/9007199254740993", `{a,"b, \"c\"",NULL}`: `a/b, "c"`, `['a', "o'b"]`: "a/o'b", "[a, b]": "a/b",
		"a, b c,": "a/b c", "a; b": "a/b", "a|b": "a/b", "a\nb": "a/b", "@a @b": "@a/@b", "o'b": "o'b", "{}": "", "{NULL}": "", "[]": "", "NULL": "",
	} {
		posts, err := read("Mentioned Account IDs", list)
		require.NoError(t, err, list)
		require.Equal(t, want, strings.Join(posts[0].Mentions, "/"), list)
	}
	for _, list := range []string{"a b", "a,b;c", `{a,"b}`, `["a","b"`, "{{a},{b}}", `[{"id":1}]`, `{"id":1}`, "{"} {
		_, err := read("labels", list)
		require.ErrorContains(t, err, "line 1: ", list)
	}
	for key, limit := range map[string]int{"mentions": schema.MaxMentions, "labels": schema.MaxLabels} {
		_, err := read(key, strings.Repeat("a,", limit))
		require.NoError(t, err)
		_, err = read(key, strings.Repeat("a,", limit+1))
		require.ErrorContains(t, err, "the limits are")
	}
}

func TestQuotes(t *testing.T) {
	got, err := restOf("quote,quoted_status_id,in_reply_to_id", Options{}, "t,7,8")
	require.NoError(t, err)
	require.Equal(t, "reply 8, quote 7, audience inherited", got)
	_, err = restOf("quote_id", Options{}, "0")
	require.ErrorContains(t, err, "--null")
	_, err = restOf("quote_of,repost_of", Options{}, "7,8")
	require.ErrorContains(t, err, "cannot be both")
}
