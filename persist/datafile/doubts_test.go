package datafile

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestEdgeListsThatCouldMeanTwoThings(t *testing.T) {
	for file, flag := range map[string]string{
		"Account address,Show boosts\nbob@a.social,true\n": "--follower",
		"bob@a.social,true\ncy@a.social,false\n":           "--follower",
		"1\t500\t600\n":                                    "--columns",
		"1 500 600\n":                                      "--columns",
		"follower_id,user_name\n11,bob\n":                  "pair an id with a name",
		"follower,followee,user\n1,2,3\n":                  "--columns followed=",
		"user_id,post_id\n1,2\n":                           "--columns",
		"id,author,time,body\n1,ann,1711368000,x\n":        "--columns",
		"from,to,pending\n1,2,f\n3,4,t\n":                  "--where 'pending=",
		"from,to,status\n1,2,accepted\n3,4,blocked\n":      "--where 'status=",
		"from,to,status\n1,2,requested\n":                  "--where 'status=",
		"from,to,unfollowed_at\n1,2,2024-03-25\n":          "--where 'unfollowed_at=",
		"from,to,accepted_at\n1,2,\n":                      "--where 'accepted_at=",
		"from,to,type\n1,2,follow\n3,4,block\n":            "--where 'type=",
		"from,to,relation\n1,2,Mutes\n":                    "--where 'relation=",
		"from,to,requested\n1,2,t\n":                       "--where 'requested=",
		"1,2024-03-25\n2,2024-03-26\n":                     "--no-header",
		"INSERT INTO follows VALUES (1,2);\n":              "--no-header",
		"(1,2),\n(3,4);\n":                                 "--no-header",
		"blocker,blocked\nann,bob\n":                       "--columns",
	} {
		_, err := edgesOf(file, Options{})
		require.ErrorContains(t, err, flag, file)
	}
	edges, err := edgesOf("from,to,type,deleted_at\n1,2,mutual,\n3,4,,2024-03-25\n", Options{})
	require.NoError(t, err)
	require.Equal(t, "1>2", edges)

	const mixed = "from,to,type\n1,2,follow\n3,4,block\n"
	edges, err = edgesOf(mixed, Options{Where: []string{"type=follow"}})
	require.NoError(t, err)
	require.Equal(t, "1>2", edges)
	for _, rel := range []*Relation{Blocks, Mutes} {
		require.ErrorContains(t, rel.Read(strings.NewReader(mixed), Options{}, func(Edge) error { return nil }), `"follow" cannot be honoured`)
	}
}

func TestPrivacyIsNeverIgnored(t *testing.T) {
	files := func(column, value string) []string {
		return []string{
			fmt.Sprintf("id,author,time,body,%s\n1,ann,1711368000,x,%s\n", column, value),
			fmt.Sprintf(`{"id":1,"author":"ann","time":1711368000,"body":"x",%q:%q}`, column, value),
			fmt.Sprintf(`{"id":1,"author":"ann","time":1711368000,"body":"x","meta":[{%q:%q}]}`, column, value),
		}
	}
	for _, c := range []struct{ column, harmless, restricting string }{
		{"post_visibility", "Public", "direct"}, {"Scope", "public", "0"}, {"privacy_level", "everyone", "friends"}, {"audience", "", "team"},
		{"kind", "note", "direct"}, {"message_type", "photo", "private"}, {"category", "news", "private"}, {"close_friends", "f", "t"},
		{"nonpublic", "0", "1"}, {"is_publicly_visible", "t", "f"}, {"public_post", "t", "f"}, {"visible_user_ids", "", "7"},
		{"recipients", "", "amy"}, {"local_only", "f", "t"},
		{"is_private", "f", "t"}, {"isPublic", "1", "0"}, {"hidden_at", "NULL", "2024-03-25"}, {"removed", "no", "yes"},
		{"followers_only", "false", "true"}, {"status", "published", "draft"}, {"bcc", "", "amy"}, {"deleted", "0", "maybe"},
		{"deleted_at", "0000-00-00 00:00:00", "9999-12-31"}, {"published", "true", "false"}, {"expires_at", "", "2024-03-26"},
		{"status", "active", "2"}, {"state", "live", "followers"}, {"moderation_state", "approved", "rejected"}, {"is_locked", "f", "t"},
		{"archived", "f", "t"}, {"erased", "f", "t"}, {"destroyed_at", "", "2024-03-25"}, {"del_flag", "0", "1"}, {"share_with", "", "friends"},
	} {
		for _, file := range files(c.column, c.harmless) {
			posts, err := postsOf(file, Options{})
			require.NoError(t, err, file)
			require.Equal(t, []Post{{ID: "1", Author: "ann", Time: noon, Body: "x"}}, posts, file)
		}
		for _, file := range files(c.column, c.restricting) {
			posts, err := postsOf(file, Options{BadRow: func(error) {}})
			require.ErrorContains(t, err, "--where", file)
			require.Empty(t, posts)
		}
	}
}

func TestAudiences(t *testing.T) {
	const start = `{"id":1,"author":"ann","time":1711368000,"body":"",`
	for _, rest := range []string{`"to":["a","#b"],"only":true}`, `"to":"a, #b","only":"t"}`, `"To":"{a,#b}","ONLY":1}`} {
		posts, err := postsOf(start+rest, Options{})
		require.NoError(t, err)
		require.Equal(t, []Post{{ID: "1", Author: "ann", Time: noon, To: []string{"a", "#b"}, Only: true}}, posts)
	}
	for rest, want := range map[string]string{
		`"to":"amy"}`: "--columns to=to", `"only":true}`: "only needs one", `"to":"a","only":"friends"}`: "not true or false",
		`"to":"a b","only":true}`: "one feed or several", `"to":["a"],"only":true,"only":false}`: "could be the column",
		`"x":` + strings.Repeat("[", maxDepth+1) + strings.Repeat("]", maxDepth+1) + "}": "nested",
	} {
		_, err := postsOf(start+rest, Options{})
		require.ErrorContains(t, err, want, rest)
	}
	for rest, options := range map[string]Options{
		`"to":"amy"}`: {Columns: []string{"to=to"}}, `"to":"#go"}`: {},
		`"x":` + strings.Repeat("[", maxDepth) + strings.Repeat("]", maxDepth) + "}": {},
	} {
		_, err := postsOf(start+rest, options)
		require.NoError(t, err, rest)
	}
}

func TestEscapes(t *testing.T) {
	const tabs, commas, object = "1\tann\t1711368000\t", "1,ann,1711368000,", `{"id":1,"author":"a","time":1711368000,"body":`
	const header = "id,author,time,body\n"
	for _, c := range []struct {
		file, escapes, body string
		clear               bool // it needs no flag
	}{
		{tabs + `a\nb\t\\ "c`, "postgres", "a\nb\t\\ \"c", false},
		{tabs + `a\nb` + "\n\\.\n", "postgres", "a\nb", false},
		{tabs + `"quoted"`, "postgres", `"quoted"`, false},
		{tabs + `\N`, "postgres", "", false},
		{tabs + `C:\new`, "none", `C:\new`, false},
		{tabs + "a\r\\\nb\\\tc\\0", "mysql", "a\r\nb\tc\x00", false},
		{commas + `"a, \"b\""`, "mysql-quoted", `a, "b"`, false},
		{header + commas + `a\, b`, "postgres", "a, b", false},
		{object + `"a\\nb"}`, "postgres", "a\nb", false},
		{object + `"C:\\new"}`, "none", `C:\new`, false},
		{object + `"C:\\new\n"}`, "none", "C:\\new\n", true},
		{object + `"C:\\Users"}`, "none", `C:\Users`, true},
		{tabs + `C:\Users\new`, "none", `C:\Users\new`, true},
		{header + commas + `C:\new`, "none", `C:\new`, false},
		{header + commas + `a\nb`, "postgres", "a\nb", false},
		{header + commas + `C:\Users\new`, "none", `C:\Users\new`, true},
	} {
		options := Options{NoHeader: c.file[0] == '1', BadRow: func(error) {}}
		if _, err := postsOf(c.file, options); !c.clear {
			require.ErrorContains(t, err, "--escapes", c.file)
			options.Escapes = c.escapes
		}
		posts, err := postsOf(c.file, options)
		require.NoError(t, err, c.file)
		require.Len(t, posts, 1, c.file)
		require.Equal(t, c.body, posts[0].Body, c.file)
	}
}

func TestTimeUnits(t *testing.T) {
	for unit, spelling := range map[string]string{
		"s": "1711368000", "ms": "1711368000000", "us": "1711368000000999", "ns": "1711368000000999999", "date": "20240325120000",
	} {
		millis, err := (&clock{unit: unit}).read(1, spelling)
		require.NoError(t, err, unit)
		require.EqualValues(t, noon, millis, unit)
	}
}

func TestTwelveDigitsNeedAUnit(t *testing.T) {
	for _, spelling := range []string{"202403251200", "240325120000"} {
		_, err := postsOf("id,author,time,body\n1,a,"+spelling+",\n", Options{})
		require.ErrorContains(t, err, "--time-unit date or ms", spelling)
	}
}

func TestDatesInBothOrdersResolveNothing(t *testing.T) {
	const file = "id,author,time,body\n1,a,25/03/2024,\n2,a,03/25/2024,\n"
	_, err := postsOf(file, Options{})
	require.NoError(t, err)
	_, err = postsOf(file+"3,a,01/02/2024,\n", Options{})
	require.ErrorContains(t, err, "--date-order")
	require.NotErrorAs(t, err, &DateOrderError{})
}
