package words

import (
	"bytes"
	"index/suffixarray"

	"github.com/tidwall/gjson"
)

// Text is a body, and what searches have worked out about it, so that many phrases and many readers cost little more than one.
type Text struct {
	body []byte
	// clues is the folded body or, if an escape could hide one, values.
	clues  haystack
	values haystack // the folded text that counts
	words  haystack
}

// NewText keeps the body.
func NewText(body []byte) Text {
	t := Text{body: body}
	if bytes.IndexByte(body, '\\') < 0 {
		t.clues.text = Fold(body)
	} else {
		t.clues.text = t.join(appendValue)
	}
	return t
}

func (t *Text) has(p *phrase) bool {
	if !t.clues.has(p.clue) {
		return false
	}
	in, needle, add := &t.words, p.words, appendWords
	if p.words == nil {
		in, needle, add = &t.values, p.clue, appendValue
	}
	if in.text == nil {
		in.text = t.join(add)
	}
	return in.has(needle)
}

func appendValue(dst, folded []byte) []byte { return append(append(dst, folded...), 0) }

// join adds up the folded body or, for JSON, each of its string values. It goes through JSON once, however deep that is.
func (t *Text) join(add func(dst, folded []byte) []byte) []byte {
	all, json := make([]byte, 0, len(t.body)+2), bytes.TrimLeft(t.body, " \t\r\n")
	if len(json) == 0 || !bytes.ContainsAny(json[:1], `{["`) || !gjson.ValidBytes(json) {
		return add(all, Fold(t.body))
	}
	for start := bytes.IndexByte(json, '"'); start >= 0; start = bytes.IndexByte(json, '"') {
		end := start + 1
		for ; json[end] != '"'; end++ {
			if json[end] == '\\' {
				end++
			}
		}
		value := json[start : end+1]
		if json = bytes.TrimLeft(json[end+1:], " \t\r\n"); !bytes.HasPrefix(json, []byte(":")) { // else it is a key
			all = add(all, Fold([]byte(gjson.ParseBytes(value).Str)))
		}
	}
	return all
}

const (
	// maxScans is about how many scans of a text cost as much as indexing it.
	maxScans = 128
	// minIndexedBytes is the length below which a scan is as quick as a look-up.
	minIndexedBytes = 4096
)

// haystack is bytes that are scanned at first, and indexed if they are long and the searches go on.
type haystack struct {
	text  []byte
	scans int
	index *suffixarray.Index
}

func (h *haystack) has(needle []byte) bool {
	if h.scans++; len(h.text) < minIndexedBytes || h.scans <= maxScans {
		return bytes.Contains(h.text, needle)
	}
	if h.index == nil {
		h.index = suffixarray.New(h.text)
	}
	return len(h.index.Lookup(needle, 1)) > 0
}
