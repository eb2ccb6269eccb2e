package datafile

import (
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"feedline/engine/feed/schema"
)

const noon = 1711368000_000 // 2024-03-25T12:00:00Z

func postsOf(file string, options Options) (posts []Post, err error) {
	err = ReadPosts(strings.NewReader(file), options, func(p Post) error {
		p.Line = 0
		posts = append(posts, p)
		return nil
	})
	return posts, err
}

const postsCSV = `id,author,time,body,reply_to,repost_of
9007199254740993,ann,1711368000,"é, ""hi""
#two",,
2,bob,1711368000,,9007199254740993,
3,cy,1711368000,,\N,2
`

var samePosts = map[string]string{
	"csv":                                  postsCSV,
	"gzip":                                 gzipped(postsCSV),
	"windows":                              "\ufeff" + strings.ReplaceAll(postsCSV, "\n", "\r\n"),
	"excel unicode":                        utf16(postsCSV),
	"macintosh":                            strings.ReplaceAll(postsCSV, "\n", "\r"),
	"macintosh with a line feed in a cell": strings.Replace(strings.ReplaceAll(postsCSV, "\n", "\r"), "\r#", "\n#", 1),
	"python on windows":                    strings.ReplaceAll(postsCSV, "\n", "\r\r\n"),
	"table dump": "Posts\n;;\nText;Reblog Of ID;IN_REPLY_TO_ID;client;created_at;account_id;ID\n" +
		"\"é, \"\"hi\"\"\n#two\";NULL;NULL;fr;2024-03-25 12:00:00;ann;9007199254740993\n" +
		";;9007199254740993;;2024-03-25 13:00:00+01; bob ;2\n;2;;;2024-03-25T12:00:00Z;cy;3\n;;;;;;\n",
	"json lines": `{"id":9007199254740993,"author":"ann","time":1711368000000,"body":"\u00e9, \"hi\"\n#two","replyto":null}

{"ID":"2","Author":"bob","time":"2024-03-25T12:00:00Z","body":"","replyTo":9007199254740993}
{"repostof":2,"id":3,"author":"cy","time":1711368000.0,"extra":{}}`,
}

func TestPostFilesAsPeopleHaveThem(t *testing.T) {
	for name, file := range samePosts {
		posts, err := postsOf(file, Options{})
		require.NoError(t, err, name)
		require.Equal(t, []Post{
			{ID: "9007199254740993", Author: "ann", Time: noon, Body: "é, \"hi\"\n#two"},
			{ID: "2", Author: "bob", Time: noon, ReplyTo: "9007199254740993"},
			{ID: "3", Author: "cy", Time: noon, RepostOf: "2"},
		}, posts, name)
	}
}

func TestPostColumnsCanBeChosen(t *testing.T) {
	for file, options := range map[string]Options{
		"id,who,time,words\n1,ann,1711368000,{}\n":         {Columns: []string{"", "who", "", "words"}},
		"1,ann,1711368000,{}\n":                            {NoHeader: true},
		`{"id":1,"who":"ann","time":1711368000,"body":{}}`: {Columns: []string{"", "who"}},
		"a,b,c,d\n1711368000,1,ann,{}\n":                   {Columns: []string{"2", "3", "1", "4"}},
	} {
		posts, err := postsOf(file, options)
		require.NoError(t, err, file)
		require.Equal(t, []Post{{ID: "1", Author: "ann", Time: noon, Body: "{}"}}, posts, file)
	}
}

func TestBadPostsNameTheLine(t *testing.T) {
	const start = "id,author,time,body\n1,ann,1711368000,\"a\nb\"\n"
	const object = `{"id":1,"author":"a","time":1711368000,"body":""}` + "\n"
	for file, want := range map[string]string{
		start + "5.7E+17,ann,1711368000,x\n":                       "line 4: the id 5.7E+17 was reformatted",
		start + "2,ann,01/02/2024,x\n":                             `line 4: the date 01/02/2024 is ambiguous`,
		start + "2,,1711368000,x\n":                                "line 4: the author is missing",
		start + "2,ann,17113":                                      `line 4: "2,ann,17113" has 3 of the 4 columns`,
		start + "2,ann,1711368000,\"cut\nshort":                    "line 4: the file is truncated",
		start + "2,ann,1711368000,one, two\n":                      "line 4: the row has 5 columns",
		start + "2,ann,1711368000,caf\xe9\n":                       "line 4: the body is not UTF-8",
		start + "2,a,1711368000," + endless(schema.MaxBodyBytes+1): "line 4: the body is 1048577 bytes",
		"Title\nid,author,body\n":                                  `line 2: "id,author,body" is no header that names time`,
		"1,ann,1711368000,x\n":                                     "--no-header",
		"id,author,time,body,reply,repost\n1,a,1711368000,,2,3":    "line 2: a post cannot be both",
		object + `{"id":2,"auth`:                                   "line 2: the line is not one whole JSON object",
		object + `{"id":2,"author":"a","time":1711368000}`:         "line 2: the object has no body",
		strings.Replace(object, "1", "5.7e+17", 1):                 "line 1: the id 5.7e+17 was reformatted",
		strings.Replace(object, `"a"`, "[]", 1):                    "line 1: the author is []",
		`{"type":"feedline","version":1}` + "\n" + object:          "`import dump`",
		"[" + object + "]":                                         "one JSON array",
	} {
		_, err := postsOf(file, Options{})
		require.ErrorContains(t, err, want, "%.80q", file)
	}
}

func TestPostsAreNotCutShortOrTakenForAHeader(t *testing.T) {
	numbered := Options{Columns: []string{"1", "2", "3", "4"}}
	for _, c := range []struct {
		file    string
		options Options
		want    string
	}{
		{"1,ann,1711368000,one\n2,ann,1711368000,one, two\n", Options{NoHeader: true}, "line 2: the row has 5 columns, not 4"},
		{"1 ann 1711368000 one two\n", Options{NoHeader: true}, "has 1 of the 4 columns"},
		{"a1,ann,2024-03-25,one\na2,ann,2024-03-25,two\n", numbered, "only with --no-header"},
		{`{"id":1}`, numbered, "give --columns their names"},
	} {
		_, err := postsOf(c.file, c.options)
		require.ErrorContains(t, err, c.want, c.file)
	}
	posts, err := postsOf("1;ann;1711368000;a, b, c, d\n", Options{NoHeader: true})
	require.NoError(t, err)
	require.Equal(t, []Post{{ID: "1", Author: "ann", Time: noon, Body: "a, b, c, d"}}, posts)
}

func TestAnUnusedKeyIsNotedOnceWhereverItFirstComes(t *testing.T) {
	const start = `{"id":1,"author":"a","time":1711368000,"body":"","client":"web"`
	var notes []string
	_, err := postsOf(start+"}\n"+strings.Repeat(start+`,"answers":1}`+"\n", 2), Options{Note: func(note string) { notes = append(notes, note) }})
	require.NoError(t, err)
	require.Equal(t, []string{"these columns are not imported: client", "these columns are not imported: answers"}, notes)
}

func TestTimeSpellings(t *testing.T) {
	for spelling, after := range map[string]int64{
		"1711368000": 0, "1711368000.25": 250, "1711368000250": 250,
		"2024-03-25T17:30:00.250+05:30": 250, "2024-03-25t12:00:00z": 0, "2024-03-25T13:00:00+0100": 0,
		"2024-03-25 12:00:00": 0, "2024-03-25 07:00:00.250999-05": 250, "2024-03-25 12:00:00 UTC": 0,
		"2024-03-25 13:00:00 +0100": 0, "2024-03-25": -12 * 3600_000, "2024/3/25 12:00": 0,
		"25.03.2024 12:00": 0, "3/25/2024 1:00:00 PM": 3600_000, "25-Mar-2024 12:00": 0, "March 25, 2024 12:00 pm": 0,
		"Mon, 25 Mar 2024 12:00:00 GMT": 0, "Mon Mar 25 13:00:00 +0100 2024": 0,
	} {
		millis, err := (&clock{}).read(1, spelling)
		require.NoError(t, err, spelling)
		require.Equal(t, noon+after, millis, spelling)
	}
	for spelling, want := range map[string]string{
		"25/03/24": "four-digit year", "1.71137E+12": "spreadsheet",
		"45376.5": "before March 1973", "20240325": "before March 1973", "20240325120000": "--time-unit",
		"0000-00-00 00:00:00": "not a real date", "2024-02-30": "not a real date", "2024-03-25 12:00 CST": "not understood",
	} {
		_, err := (&clock{}).read(1, spelling)
		require.ErrorContains(t, err, want, spelling)
	}
}

func TestTimeOptions(t *testing.T) {
	york, err := time.LoadLocation("America/New_York")
	require.NoError(t, err)
	options := clock{zone: york, order: "dmy"}
	for spelling, want := range map[string]string{
		"01/02/2024 07:00": "2024-02-01T12:00:00Z", "2024-07-01 08:00:00": "2024-07-01T12:00:00Z",
		"2024-07-01 08:00:00+00": "2024-07-01T08:00:00Z", "2024-11-03 02:30": "2024-11-03T07:30:00Z",
	} {
		millis, err := options.read(1, spelling)
		require.NoError(t, err, spelling)
		require.Equal(t, want, time.UnixMilli(millis).UTC().Format(time.RFC3339))
	}
	for spelling, want := range map[string]string{
		"2024-11-03 01:30": "showed it twice", "2024-03-10 02:30": "was skipped", "03/25/2024": "not a real date",
	} {
		_, err := options.read(1, spelling)
		require.ErrorContains(t, err, want, spelling)
	}
}

func FuzzPosts(f *testing.F) {
	for _, file := range samePosts {
		f.Add(file, "", false)
	}
	f.Add("1\ta\t1711368000\ta\\nb\t{a,b}\tt\n", "1,2,3,4,to=5,only=6", true)
	f.Add("x,1,ann,3/25/2024 1:00 PM\n", "2,3,4,1", true)
	f.Fuzz(func(t *testing.T, file, columns string, noHeader bool) {
		options := Options{BadRow: func(error) {}, Columns: strings.Split(columns, ","), NoHeader: noHeader}
		posts, _ := postsOf(file, options)
		for _, p := range posts {
			require.True(t, p.ID != "" && p.Author != "" && utf8.ValidString(p.Body), "%+v", p)
			require.True(t, schema.MinTimeMs <= p.Time, "%+v", p)
			require.True(t, p.ReplyTo == "" || p.RepostOf == "", "%+v", p)
		}
	})
}
