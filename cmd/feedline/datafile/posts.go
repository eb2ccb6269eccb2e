package datafile

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"feedline/engine/dump"
	"feedline/engine/feed"
)

// Post is one row of a post file. At most one of ReplyTo and RepostOf is set.
type Post struct {
	Line              int
	ID, Author, Body  string
	Time              int64 // Unix milliseconds
	ReplyTo, RepostOf string
}

// The parts of a post, in the order of --columns. The first four are required.
const (
	partID = iota
	partAuthor
	partTime
	partBody
	partReply
	partRepost
	parts
)

// partNames lists the known column names of each part, best first, as fold leaves them.
var partNames = [parts][]string{
	partID:     {"id", "postid", "statusid", "tweetid"},
	partAuthor: {"author", "authorid", "userid", "accountid", "user", "username"},
	partTime:   {"time", "createdat", "timestamp", "publishedat", "postedat", "created", "datetime", "date", "ts", "at"},
	partBody:   {"body", "text", "content", "fulltext", "message"},
	partReply:  {"replyto", "replytoid", "inreplyto", "inreplytoid", "inreplytostatusid", "parentid", "parent", "reply"},
	partRepost: {"repostof", "repostofid", "reblogof", "reblogofid", "retweetof", "retweetofid", "retweetedstatusid", "repost"},
}

// postColumns holds the index of each part's column, or -1.
type postColumns [parts]int

// findPostColumns obeys choices, where they are given, and otherwise the known names.
func findPostColumns(header, choices []string) (columns postColumns) {
	for part, names := range partNames {
		if part < len(choices) && choices[part] != "" {
			names = choices[part : part+1]
		}
		for _, name := range names {
			if columns[part] = findColumn(header, name); columns[part] >= 0 {
				break
			}
		}
	}
	return columns
}

// missing names the columns that are required or were asked for, and are not there.
func (c postColumns) missing(choices []string) (names []string) {
	for part, column := range c {
		switch {
		case column >= 0:
		case part < len(choices) && choices[part] != "":
			names = append(names, choices[part])
		case part <= partBody:
			names = append(names, partNames[part][0])
		}
	}
	return names
}

// ReadPosts calls visit with each post of a CSV or JSON Lines file, in the file's order.
func ReadPosts(file io.Reader, options Options, visit func(Post) error) error {
	if len(options.Columns) > parts {
		return errors.New("--columns takes up to six names or numbers: id, author, time, body, reply and repost")
	}
	text, err := NewText(file, options.Encoding)
	if err != nil {
		return err
	}
	r := postReader{options: options, visit: visit, noted: map[string]bool{}}
	switch {
	case text.startsWith(`{"type":"` + dump.TypeStart + `"`):
		// Its posts would be read without their audiences, which would make private ones public.
		return errors.New("this is a dump from `feedline export`; load it with `import dump`")
	case text.startsWith("["):
		return AtLine(1, errors.New("this is one JSON array; write one object a line, as `jq -c '.[]'` does"))
	case text.startsWith("{"):
		return r.readJSON(text)
	}
	return r.readTable(text)
}

type postReader struct {
	options Options
	visit   func(Post) error
	noted   map[string]bool // the unused columns that have been named
}

func (r postReader) readTable(text *Text) error {
	rows, _ := text.headLines()
	find := r.findHeader
	if r.options.NoHeader {
		find = r.withoutHeader
	}
	l, columns, err := find(rows)
	if err != nil {
		return err
	}
	r.noteUnused(l.header, columns)
	width := len(l.header)
	return text.eachRow(l, func(line int, fields []string) error {
		if width == 0 { // without a header, the first row sets it
			width = max(slices.Max(columns[:])+1, len(fields))
		}
		switch {
		case len(fields) < width:
			return r.options.reject(line, fmt.Errorf("the row has %d of %d columns; is the file truncated?", len(fields), width))
		case slices.ContainsFunc(fields[width:], isFilled):
			return r.options.reject(line, fmt.Errorf("the row has %d columns, not %d; quote a field that holds %q", len(fields), width, l.separator))
		}
		return r.emit(line, fields, columns)
	})
}

func (r postReader) withoutHeader(rows []headLine) (layout, postColumns, error) {
	choices := r.options.Columns
	if len(choices) == 0 {
		choices = []string{"1", "2", "3", "4"}
	}
	columns := findPostColumns(nil, choices)
	if len(columns.missing(choices)) > 0 {
		return layout{}, columns, errors.New("with --no-header, --columns must number the id, author, time and body columns")
	}
	if len(rows) == 0 {
		return layout{separator: ','}, columns, nil
	}
	// Bodies may hold every separator, so the one that ends the first field decides.
	firstField := func(separator rune) int { return len(split(rows[0].text, separator)[0]) }
	separator := slices.MinFunc(postSeparators, func(a, b rune) int { return cmp.Compare(firstField(a), firstField(b)) })
	return layout{separator: separator}, columns, nil
}

// yearOrMore is in every time, and in no name of a time's column.
var yearOrMore = regexp.MustCompile(`\d{4}`)

func (r postReader) findHeader(rows []headLine) (layout, postColumns, error) {
	choices := r.options.Columns
	var columns postColumns
	var nearest headLine // the row that is most like a header
	var lacking []string
	for i, row := range rows {
		l, found := findHeader(rows[i:i+1], postSeparators, func(header []string) bool {
			columns = findPostColumns(header, choices)
			missing := columns.missing(choices)
			if nearest.number == 0 || len(missing) < len(lacking) {
				nearest, lacking = row, missing
			}
			return len(missing) == 0 && slices.Max(columns[:]) < len(header) && !yearOrMore.MatchString(header[columns[partTime]])
		})
		if found {
			return l, columns, l.checkAboveHeader(rows, r.options)
		}
	}
	if len(lacking) == 0 {
		return layout{}, columns, errors.New("no header was found; pass --no-header if there is none")
	}
	return layout{}, columns, AtLine(nearest.number, fmt.Errorf("%.80q is neither a JSON object nor a header with %s; "+
		"name the columns with --columns ID,AUTHOR,TIME,BODY, or pass --no-header", nearest.text, strings.Join(lacking, ", ")))
}

// maxNotedColumns bounds the notes on a JSON file whose keys are ever new.
const maxNotedColumns = 100

// noteUnused keeps a reply column with an unknown name from being dropped in silence.
func (r postReader) noteUnused(header []string, columns postColumns) {
	var unused []string
	for i, name := range header {
		if name != "" && !slices.Contains(columns[:], i) && !r.noted[name] && len(r.noted) < maxNotedColumns {
			unused, r.noted[name] = append(unused, name), true
		}
	}
	if len(unused) > 0 {
		r.options.note("these columns are not imported: %.2000s", strings.Join(unused, ", "))
	}
}

func (r postReader) emit(line int, fields []string, columns postColumns) error {
	var values [parts]string
	for part, column := range columns {
		if column >= 0 {
			values[part] = fields[column]
		}
	}
	post, err := r.options.post(values)
	if err != nil {
		return r.options.reject(line, err)
	}
	post.Line = line
	return r.visit(post)
}

func (o Options) post(values [parts]string) (Post, error) {
	p := Post{Body: values[partBody]}
	var errs [parts]error
	p.ID, errs[partID] = readName("id", values[partID])
	p.Author, errs[partAuthor] = readName("author", values[partAuthor])
	p.Time, errs[partTime] = o.readTime(values[partTime])
	p.ReplyTo, errs[partReply] = readReference("reply's parent", values[partReply])
	p.RepostOf, errs[partRepost] = readReference("reposted id", values[partRepost])
	for _, err := range errs {
		if err != nil {
			return p, err
		}
	}
	switch {
	case len(p.Body) > feed.MaxBodyBytes:
		return p, fmt.Errorf("the body is %d bytes long; the limit is %d", len(p.Body), feed.MaxBodyBytes)
	case !utf8.ValidString(p.Body):
		return p, fmt.Errorf("the body %w", errEncoding)
	case p.ReplyTo != "" && p.RepostOf != "":
		return p, errors.New("a post cannot be both a reply and a repost")
	}
	return p, nil
}

func readReference(what, field string) (string, error) {
	if field = strings.TrimSpace(field); isNull(field) || field == "null" {
		return "", nil
	}
	return readName(what, field)
}
