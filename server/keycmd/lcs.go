package keycmd

import (
	"cmp"
	"slices"

	"feedline/engine/keyspace"
	"feedline/engine/keyspace/stringtype"
	"feedline/engine/kv"
	"feedline/engine/refusal"
	"feedline/server/command"
)

// maxLCSBytes bounds the table of LCS, as Redis does by the size of a request.
const maxLCSBytes = command.MaxRequestBytes

type lcsOptions struct {
	length, indexes, withLengths bool
	leastMatch                   int64
}

func parseLCSOptions(args [][]byte) (o lcsOptions, err error) {
	for ; len(args) > 0 && err == nil; args = args[1:] {
		switch {
		case command.IsWord(args[0], "LEN"):
			o.length = true
		case command.IsWord(args[0], "IDX"):
			o.indexes = true
		case command.IsWord(args[0], "WITHMATCHLEN"):
			o.withLengths = true
		case command.IsWord(args[0], "MINMATCHLEN") && len(args) > 1:
			args = args[1:]
			o.leastMatch, err = command.ParseInteger(args[0])
		default:
			err = command.ErrSyntax
		}
	}
	if err == nil && o.length && o.indexes {
		err = refusal.Error("ERR If you want both the length and indexes, please just use IDX.")
	}
	return o, err
}

func longestCommonSubsequence(c *command.Call, args [][]byte) error {
	return c.Cache.Frozen(func(r keyspace.Reader) error {
		var texts []stringtype.Text
		err := r.OpenEach(c.DB, args[1:3], c.Now, func(value keyspace.Value, stored kv.Reader) bool {
			t, err := stringtype.Open(c.DB, value, stored)
			if err == nil {
				texts = append(texts, t)
			}
			return err == nil
		})
		if err != nil || len(texts) < 2 {
			return cmp.Or(err, error(refusal.Error("ERR The specified keys must contain string values")))
		}
		options, err := parseLCSOptions(args[3:])
		tableBytes := 4 * (texts[0].Len() + 1) * (texts[1].Len() + 1)
		if err == nil && tableBytes > maxLCSBytes {
			err = refusal.Error("ERR Insufficient memory, transient memory for LCS exceeds proto-max-bulk-len")
		}
		if err != nil || !c.Expect(tableBytes) {
			return err
		}
		a, err := texts[0].Bytes()
		b, otherErr := texts[1].Bytes()
		options.reply(c, a, commonRuns(a, b))
		return cmp.Or(err, otherErr)
	})
}

// commonRun is a stretch that both strings have.
type commonRun struct{ inFirst, inSecond, length int }

// commonRuns returns a longest common subsequence, last run first.
func commonRuns(a, b []byte) (runs []commonRun) {
	width := len(b) + 1
	longest := make([]uint32, (len(a)+1)*width) // for each pair of prefixes
	for i := range a {
		above, row := longest[i*width:], longest[(i+1)*width:]
		for j := range b {
			if row[j+1] = max(above[j+1], row[j]); a[i] == b[j] {
				row[j+1] = above[j] + 1
			}
		}
	}
	for i, j := len(a), len(b); i > 0 && j > 0; {
		switch {
		case a[i-1] == b[j-1]:
			length := 0
			for ; i > 0 && j > 0 && a[i-1] == b[j-1]; length++ {
				i, j = i-1, j-1
			}
			runs = append(runs, commonRun{i, j, length})
		case longest[(i-1)*width+j] > longest[i*width+j-1]:
			i--
		default:
			j--
		}
	}
	return runs
}

func (o lcsOptions) reply(c *command.Call, first []byte, runs []commonRun) {
	var common []byte
	for _, run := range slices.Backward(runs) {
		common = append(common, first[run.inFirst:][:run.length]...)
	}
	switch {
	case o.length:
		c.Integer(int64(len(common)))
	case !o.indexes:
		c.Bulk(common)
	default:
		runs = slices.DeleteFunc(runs, func(run commonRun) bool { return int64(run.length) < o.leastMatch })
		c.Map(2)
		c.BulkString("matches")
		c.Array(len(runs))
		for _, run := range runs {
			o.writeRun(c, run)
		}
		c.IntegerField("len", int64(len(common)))
	}
}

func (o lcsOptions) writeRun(c *command.Call, run commonRun) {
	if o.withLengths {
		c.Array(3)
	} else {
		c.Array(2)
	}
	for _, start := range [...]int{run.inFirst, run.inSecond} {
		c.Array(2)
		c.Integer(int64(start))
		c.Integer(int64(start + run.length - 1))
	}
	if o.withLengths {
		c.Integer(int64(run.length))
	}
}
