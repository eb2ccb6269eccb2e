package datafile

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"feedline/engine/feed/schema"
)

func gzipped(text string) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = io.WriteString(w, text)
	_ = w.Close()
	return packed.String()
}

func utf16(text string) string {
	encoded, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	return encoded
}

func edgesOf(file string, options Options) (string, error) {
	var edges []string
	err := Follows.Read(strings.NewReader(file), options, func(e Edge) error {
		edges = append(edges, e.User+">"+e.Feed)
		return nil
	})
	return strings.Join(edges, " "), err
}

var sameEdges = map[string]string{
	"csv":                "1,2\n3,4\n",
	"no final newline":   "1,2\n3,4",
	"spaces":             " 1   2\n3 4 \n",
	"snap":               "# Graph from a to b \r\n# Nodes: 4\r\n# FromNodeId\tToNodeId\r\n1\t2\r\n3\t4\r\n",
	"snap reversed":      "# ToNodeId\tFromNodeId\n2\t1\n4\t3\n",
	"konect":             "% asym posweighted\n% 2 4 4\n1\t2 3 99\n3\t4 -1 99\n",
	"comment among rows": "1,2\n# a remark\n% another\n3,4\n",
	"markdown":           "| from | to |\n|:---|---|\n| 1 | 2 |\n| 3 | 4 |\n",
	"mysql's table":      "+---+---+\n| from | to |\n+---+---+\n| 1 | 2 |\n| 3 | 4 |\n+---+---+\n",
	"gzip":               gzipped("1 2\n3 4\n"),
	"header":             "follower,followee\n1,2\n3,4\n",
	"header reversed":    "TARGET;Source\n2;1\n4;3\n",
	"header of a table":  "id,created_at,target_account_id,account_id\n7,x,2,1\n8,y,4,3\n",
	"header with spaces": "to from weight\n2 1 5\n4 3 5\n",
	"followers table":    "user_id|follower_id\n2|1\n4|3\n",
	"header repeated":    "user,feed\n1,2\n\ufeffUser,Feed\n3,4\n",
	"excel":              "\ufeffsep=;\r\n\"User\";\"Feed\";\r\n\"1\";\"2\";\r\n;;\r\n3;4;\r\n;;\r\n",
	"excel unicode":      utf16("From\tTo\r\n1\t2\r\n3\t4\r\n"),
	"excel macintosh":    "from,to\r1,2\r3,4\r",
	"python on windows":  "\"from\",\"to\"\r\r\n\"1\",\"2\"\r\r\n3,4\r\r\n",
	"comment in spaces":  "# followee follower\n2\t1\n4\t3\n",
	"json lines":         `{"to":2,"from":1}` + "\n" + `{"from":"3","to":"4"}`,
	"networkx":           "1 2 {'weight': 3, 'year': 2020}\n3 4 {'weight': 1, 'year': 2021}\n",
	"title":              "Follows from May to June\nExported,today\n\nFollower ID, Followee ID\n1, \"2\"\n   \n3 , 4\n",
}

func TestEdgeListsAsPeopleHaveThem(t *testing.T) {
	for name, file := range sameEdges {
		edges, err := edgesOf(file, Options{})
		require.NoError(t, err, name)
		require.Equal(t, "1>2 3>4", edges, name)
	}
}

const withRowNames = `"from" "to"
"1" 5 6
"2" 7 8
`

func TestEdgeOptions(t *testing.T) {
	for _, c := range []struct {
		file    string
		options Options
		want    string
	}{
		{"idol,fan\nann,bob\n", Options{Columns: []string{"Fan", "idol"}}, "bob>ann"},
		{"x,1,2\ny,3,4\n", Options{Columns: []string{"3", "2"}}, "2>1 4>3"},
		{"from,to\n1,2\n", Options{Columns: []string{"2", "1"}}, "2>1"},
		{"user,feed\n1,2\n", Options{NoHeader: true}, "user>feed 1>2"},
		{"Ren\xe9e,bob\n", Options{Encoding: "windows-1252"}, "Renée>bob"},
		{"feed,user\n#go,ann\n", Options{}, "ann>#go"},
		{"Ann Lee\t#go\n", Options{}, "Ann Lee>#go"},
		{"user1 user2\nuser2 user3\n", Options{}, "user1>user2 user2>user3"},
		{"user,feed\n", Options{}, ""},
		{"\"from\" \"to\"\n\"Ann Lee\" \"Bob\"\n", Options{}, "Ann Lee>Bob"},
		{withRowNames, Options{Columns: []string{"2", "3"}}, "5>6 7>8"},
	} {
		edges, err := edgesOf(c.file, c.options)
		require.NoError(t, err, c.file)
		require.Equal(t, c.want, edges, c.file)
	}
}

func TestBadEdgeListsNameTheLine(t *testing.T) {
	for file, want := range map[string]string{
		"":                    "the file is empty",
		withRowNames:          "line 2: the row has 3 columns, not 2",
		`[{"from":1,"to":2}]`: "one JSON array",
		"from,to\n1,2\n\ufeffTarget,Source\n4,3\n":         "line 3: " + `"\ufeffTarget,Source" looks like another header`,
		strings.Repeat("1,2\n", maxHeadRows) + "to,from\n": "line 31: " + `"to,from" looks like another header`,
		"BZh91AY&SY\x30\xe0":                               "a bzip2 file",
		gzipped(tarred(t, "1,2\n")):                        "a tar archive",
		"PK\x03\x04":                                       "Excel workbook",
		"1,2\n#N/A,3\n":                                    `line 2: the follower is missing: the field is "#N/A"`,
		"from,to\n1\u00a0234,5\n":                          "was reformatted",
		"a,b\n1,2\n":                                       `line 1: "a,b" is no header that names`,
		"u1,u2\n1,2\n":                                     `line 1: "u1,u2" is no header that names`,
		"fan,idol\nann,bob\n":                              `line 1: "fan,idol" is no header that names`,
		"left,right,n\nann,bob,1\n":                        "is no header that names",
		"1,2\nfrom,to\n3,4\n":                              "line 2: a header follows the data on line 1",
		"# c\n1,2\n\n3\n":                                  `line 4: "3" has 1 of the 2 columns`,
		"1 2\n3":                                           `line 2: "3" has 1 of the 2 columns`,
		"from,to\n1,\\N\n":                                 "line 2: the followed feed is missing",
		"from,to\n1,2\n5.7E+17,2\n":                        "line 3: the follower 5.7E+17 was reformatted",
		"from;to\n1;5,7E+17\n":                             "line 2: the followed feed 5,7E+17 was reformatted",
		"from,to\nRen\xe9e,2\n":                            "--encoding",
		"from,to\n1,2\n3,\"4":                              "line 3: the file is truncated",
		"1," + strings.Repeat("x", 256):                    "line 1: the followed feed is 256 bytes long",
		"1,2\n\"" + endless(maxRowBytes*2):                 "line 2: the row is longer than 8 MiB",
		"1 2\n" + endless(maxRowBytes*2):                   "line 2: the row is longer than 8 MiB",
	} {
		_, err := edgesOf(file, Options{})
		require.ErrorContains(t, err, want, "%.40q", file)
	}
	_, err := edgesOf("a,b\n1,2\n", Options{Columns: []string{"a", "c"}})
	require.ErrorContains(t, err, "is no header that names c")
	_, err = edgesOf("fan,idol\n1,2\nidol,fan\n4,3\n", Options{Columns: []string{"fan", "idol"}})
	require.ErrorContains(t, err, `line 3: "idol,fan" looks like another header`)
}

func tarred(t *testing.T, text string) string {
	var archive strings.Builder
	require.NoError(t, tar.NewWriter(&archive).AddFS(fstest.MapFS{"follows.csv": {Data: []byte(text)}}))
	return archive.String()
}

func endless(bytes int) string { return strings.Repeat("x", bytes) }

func TestAssumptionsAreNotSilent(t *testing.T) {
	var notes []string
	_, err := edgesOf("ann,bob\nbob,cy\n", Options{Note: func(note string) { notes = append(notes, note) }})
	require.NoError(t, err)
	require.Equal(t, []string{`no header was found, so line 1 is read as a row: "ann,bob"`}, notes)
}

func TestTruncatedGzipGivesNoPartialEdge(t *testing.T) {
	for _, format := range []string{"%d,%d\n", "%d %d\n"} {
		var text strings.Builder
		for i := range 20_000 {
			fmt.Fprintf(&text, format, 100_000+i, 100_000+i)
		}
		file := gzipped(text.String())
		for _, size := range []int{5, 12, 300, len(file) / 2, len(file) - 1} {
			err := Follows.Read(strings.NewReader(file[:size]), Options{}, func(e Edge) error {
				require.Equal(t, e.User, e.Feed)
				return nil
			})
			require.ErrorContains(t, err, "the file is truncated", size)
			require.Regexp(t, `^line \d+`, err.Error())
		}
	}
}

func FuzzEdges(f *testing.F) {
	for _, file := range sameEdges {
		f.Add(file, "")
	}
	f.Add("a,b\n1,2\n", "b,1")
	f.Fuzz(func(t *testing.T, file, columns string) {
		options := Options{BadRow: func(error) {}, Columns: strings.FieldsFunc(columns, func(r rune) bool { return r == ',' })}
		last := 0
		_ = Follows.Read(strings.NewReader(file), options, func(e Edge) error {
			require.Greater(t, e.Line, last)
			last = e.Line
			for _, name := range []string{e.User, e.Feed} {
				require.True(t, name != "" && len(name) <= schema.MaxNameBytes, "%q", name)
			}
			return nil
		})
	})
}
