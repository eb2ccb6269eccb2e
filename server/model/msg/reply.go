package msg

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// Kind is the type of a reply.
type Kind int

// The kinds that a server sends. A map is an Array of names and values.
const (
	Nil Kind = iota
	Integer
	String
	Array
	Refusal // an error reply
	Lost    // no reply came

	// These occur only in what the model expects.
	Anything
	Choice  // any one of Items
	Decimal // a String close to the number in Text
	Mapping // an Array with the pairs of Items, in any order
)

// scoreTolerance allows for a score that is printed with six decimals.
const scoreTolerance = 1e-5

// Reply is a reply in either protocol.
type Reply struct {
	Kind  Kind
	Int   int64
	Text  string
	Items []Reply
}

func Int[N int | int64](n N) Reply { return Reply{Kind: Integer, Int: int64(n)} }
func Text(s string) Reply          { return Reply{Kind: String, Text: s} }
func List(items ...Reply) Reply    { return Reply{Kind: Array, Items: items} }

// OneOf expects any one of the items.
func OneOf(items ...Reply) Reply { return Reply{Kind: Choice, Items: items} }

// Bool is 1 or 0.
func Bool(b bool) Reply {
	if b {
		return Int(1)
	}
	return Int(0)
}

// ListOf is an Array with a reply for each item.
func ListOf[T any](items []T, convert func(T) Reply) Reply {
	replies := make([]Reply, len(items))
	for i, item := range items {
		replies[i] = convert(item)
	}
	return List(replies...)
}

// Refused expects an error with any of the codes: when several apply, none has precedence.
func Refused(codes ...string) Reply {
	if len(codes) == 1 {
		return Reply{Kind: Refusal, Text: codes[0]}
	}
	return OneOf(ListOf(codes, func(code string) Reply { return Refused(code) }).Items...)
}

// At follows a path of indexes into nested arrays, and is Nil where there is nothing.
func (r Reply) At(path ...int) Reply {
	for _, i := range path {
		if i >= len(r.Items) {
			return Reply{}
		}
		r = r.Items[i]
	}
	return r
}

// Field is the value of a name in an array of names and values, or Nil.
func (r Reply) Field(name string) Reply {
	for i := 0; i+1 < len(r.Items); i += 2 {
		if r.Items[i].Text == name {
			return r.Items[i+1]
		}
	}
	return Reply{}
}

// Code is the first word of a refusal, or "".
func (r Reply) Code() string {
	if r.Kind != Refusal {
		return ""
	}
	code, _, _ := strings.Cut(r.Text, " ")
	return code
}

// Names lists an array of strings, or the ids in an array of entries.
func (r Reply) Names() []string {
	names := make([]string, len(r.Items))
	for i, item := range r.Items {
		if item.Kind == Array {
			item = item.At(0)
		}
		names[i] = item.Text
	}
	return names
}

// String is a compact form on one line, such as [p1 ann 17 "hi there" []].
func (r Reply) String() string {
	items := make([]string, len(r.Items))
	for i, item := range r.Items {
		items[i] = item.String()
	}
	switch r.Kind {
	case Nil:
		return "nil"
	case Integer:
		return strconv.FormatInt(r.Int, 10)
	case String, Decimal:
		return Command{r.Text}.String()
	case Refusal, Lost:
		return "(" + r.Text + ")"
	case Anything:
		return "*"
	case Choice:
		return strings.Join(items, "|")
	default:
		return "[" + strings.Join(items, " ") + "]"
	}
}

// Diff says where got departs from what r expects, or returns "".
func (r Reply) Diff(got Reply) string {
	if r.Kind == Array && got.Kind == Array {
		if len(r.Items) != len(got.Items) {
			return fmt.Sprintf(" has %d items, want %d\n got  %q\n want %q", len(got.Items), len(r.Items), got.Names(), r.Names())
		}
		for i, item := range r.Items {
			if diff := item.Diff(got.Items[i]); diff != "" {
				return fmt.Sprintf("[%d]%s\n in   %.400v\n want %.400v", i, diff, got, r)
			}
		}
		return ""
	}
	if r.matches(got) {
		return ""
	}
	return fmt.Sprintf(" is %.400v, want %.400v", got, r)
}

func (r Reply) matches(got Reply) bool {
	switch r.Kind {
	case Anything:
		return got.Kind != Refusal && got.Kind != Lost
	case Choice:
		return slices.ContainsFunc(r.Items, func(item Reply) bool { return item.Diff(got) == "" })
	case Decimal:
		n, err := strconv.ParseFloat(got.Text, 64)
		return err == nil && math.Abs(n-MustParse(r.Text)) < scoreTolerance
	case Mapping:
		for i := 0; i < len(r.Items); i += 2 {
			if r.Items[i+1].Diff(got.Field(r.Items[i].Text)) != "" {
				return false
			}
		}
		return len(got.Items) == len(r.Items)
	case Refusal:
		return got.Code() == r.Text
	default:
		return r.Kind == got.Kind && r.Int == got.Int && r.Text == got.Text
	}
}
