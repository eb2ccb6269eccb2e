package keycall

import (
	"bytes"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"feedline/server/command"
)

func words(text string) [][]byte { return bytes.Fields([]byte(text)) }

func callOf(name string) *command.Call { return &command.Call{Command: &command.Command{Name: name}} }

func TestMultiPopTakesKeysAnEndAndACount(t *testing.T) {
	parseEnd := func(word []byte) (string, error) {
		if !command.IsWord(word, "LEFT") {
			return "", command.ErrSyntax
		}
		return "left", nil
	}
	for args, want := range map[string]string{
		"1 a LEFT":                   "[a] left 1",
		"2 LEFT COUNT left count 5":  "[LEFT COUNT] left 5",
		"0 a LEFT":                   "ERR numkeys should be greater than 0",
		"x a LEFT":                   "ERR numkeys should be greater than 0",
		"2 a LEFT":                   "ERR syntax error",
		"9223372036854775807 a LEFT": "ERR syntax error",
		"1 a UP COUNT 0":             "ERR syntax error",
		"1 a LEFT COUNT":             "ERR syntax error",
		"1 a LEFT COUNT 0":           "ERR count should be greater than 0",
		"1 a LEFT COUNT 1 COUNT 2":   "ERR syntax error",
	} {
		p, err := ParseMultiPop(words(args), parseEnd)
		got := fmt.Sprintf("%s %s %d", p.Keys, p.End, p.Count)
		if err != nil {
			got = err.Error()
		}
		require.Equal(t, want, got, args)
	}
}

func TestNumbersAreTakenUpToTheirBounds(t *testing.T) {
	n, err := ParseNegatable([]byte("-9223372036854775807"))
	require.NoError(t, err)
	require.EqualValues(t, -math.MaxInt64, n)
	_, err = ParseNegatable([]byte("-9223372036854775808"))
	require.ErrorContains(t, err, "out of range")
	cursor, err := ParseScanCursor([]byte("18446744073709551615"))
	require.NoError(t, err)
	require.Equal(t, uint64(math.MaxUint64), cursor)
	for _, bad := range []string{"18446744073709551616", "-1", "x"} {
		_, err = ParseScanCursor([]byte(bad))
		require.EqualError(t, err, "ERR invalid cursor", bad)
	}
	for _, bad := range []string{"x 1", "1 x"} {
		_, _, err = ParseIndexes(words(bad))
		require.ErrorContains(t, err, "not an integer", bad)
	}
}

func TestBadScanOptionsAreRefused(t *testing.T) {
	for options, want := range map[string]string{
		"MATCH": "syntax", "COUNT 0": "syntax", "COUNT x": "not an integer", "TYPE set": "syntax", "COUNT 1 LIMIT 1": "syntax", "NOVALUES": "only be used in HSCAN",
	} {
		_, err := StartScanPage(callOf("SSCAN"), words(options), false)
		require.ErrorContains(t, err, want, options)
	}
}

func TestAScanPageCountsNamesThatDoNotMatchAndFollowsEarlierReplies(t *testing.T) {
	for options, elements := range map[string]string{
		"MATCH a* COUNT 3":          "*4 $1 a $1 1 $2 ab $1 1",
		"match a* novalues count 3": "*2 $1 a $2 ab",
		"COUNT 3 MATCH 1":           "*0",
	} {
		c := callOf("HSCAN")
		c.OK()
		p, err := StartScanPage(c, words(options), false)
		require.NoError(t, err)
		require.True(t, p.Offer(c, words("a 1")...) && p.Offer(c, words("b 1")...))
		require.False(t, p.Offer(c, words("ab 1")...))
		p.Finish(c, 42)
		require.Equal(t, strings.ReplaceAll("+OK *2 $2 42 "+elements+" ", " ", "\r\n"), string(c.Out))
	}
}

func TestAScanPageEndsAtItsSizeWhateverItsCount(t *testing.T) {
	c := callOf("SCAN")
	c.Bulk(make([]byte, maxScanPageBytes)) // an earlier reply does not count
	p, err := StartScanPage(c, words("COUNT 1000 TYPE set"), true)
	require.NoError(t, err)
	require.Equal(t, "set", string(p.Kind))
	require.True(t, p.Offer(c, make([]byte, maxScanPageBytes/2)))
	require.False(t, p.Offer(c, make([]byte, maxScanPageBytes/2)))
}

// goneClient takes no output.
type goneClient struct{ command.Output }

func (goneClient) Overflow() bool { return false }

func TestWriteAllStopsOnceTheClientHasGone(t *testing.T) {
	c, written := &command.Call{Output: goneClient{}}, 0
	WriteAll(c, func(yield func([]byte) bool) {
		for written < 10 && yield(make([]byte, command.FlushBytes/2)) {
			written++
		}
	})
	require.Equal(t, 1, written)
}
