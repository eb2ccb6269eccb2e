// Package score compiles ranking expressions, and evaluates them over columns of floats.
//
// expr-lang's parser makes the tree. Its virtual machine would box every value and dispatch once for each post
// and operator, so the tree is compiled to straight-line code instead, in which each instruction fills a column.
// There is no jump and a repeated part is compiled once, so the cost for a post is at most the expression's length.
//
// Every value is a float64. A comparison is 1 or 0, and a condition holds if it is a number other than 0.
package score

import (
	"math"
	"slices"
	"strconv"
	"sync"

	"feedline/engine/refusal"
)

// Limits that clients can see.
const (
	MaxBytes  = 4 << 10
	MaxParams = 100
)

// Signal is something about a post that an expression can read.
type Signal uint8

// The signals.
const (
	Age Signal = iota
	Behind
	Prediction
	Affinity
	Engagement
	Following
	IsReply
	IsRepost
	Count // of the kind that its input names
	Has   // the label that its input names
)

var signalNames = [...]string{"age", "behind", "prediction", "affinity", "engagement", "following", "isreply", "isrepost", "count", "has"}

// plainSignal finds a signal that takes no argument.
func plainSignal(name string) (_ Signal, found bool) {
	i := slices.Index(signalNames[:Count], name)
	return Signal(i), i >= 0
}

// Input is a column that the caller fills.
type Input struct {
	Signal
	Name string // a kind or a label
}

// String is the input as an expression spells it.
func (in Input) String() string {
	if in.Signal < Count {
		return signalNames[in.Signal]
	}
	return signalNames[in.Signal] + "(" + strconv.Quote(in.Name) + ")"
}

// Param gives a name a value for one request.
type Param struct {
	Name  []byte
	Value float64
}

// Formula is a compiled expression with the values of its parameters. It never changes, so reads may share one.
type Formula struct {
	*program
	values []float64
}

// New compiles an expression, or finds it compiled. Of two parameters with one name, the later counts. Errors are refusals.
func New(text []byte, params []Param) (*Formula, error) {
	if len(text) > MaxBytes {
		return nil, refusal.Errorf("ERR SCORE must be at most %d bytes, not %d", MaxBytes, len(text))
	}
	for _, param := range params {
		if _, taken := plainSignal(string(param.Name)); taken {
			return nil, refusal.Errorf("ERR PARAM cannot be named %q, which is an input", string(param.Name))
		}
	}
	p, err := compiled.get(text)
	if err != nil {
		return nil, err
	}
	f := &Formula{p, make([]float64, len(p.params))}
	for i, used := range p.params {
		last := len(params) - 1
		for last >= 0 && string(params[last].Name) != used.name {
			last--
		}
		if last < 0 {
			return nil, errorAt(string(text), used.place, "%q is neither an input nor a PARAM", used.name)
		}
		f.values[i] = params[last].Value
	}
	return f, nil
}

// Inputs lists the columns that the formula reads, in order of first use. The caller must not change it.
func (f *Formula) Inputs() []Input { return f.inputs }

// Steps is how many operations the formula takes for a post.
func (f *Formula) Steps() int { return len(f.code) }

// Key maps a score to an integer in the same order, with NaN lowest.
func Key(score float64) uint64 {
	if math.IsNaN(score) {
		return 0
	}
	bits := math.Float64bits(score + 0) // which makes -0 into 0
	return bits ^ (uint64(int64(bits)>>63) | 1<<63)
}

// FromKey undoes Key.
func FromKey(key uint64) float64 {
	return math.Float64frombits(key ^ (uint64(int64(^key)>>63) | 1<<63))
}

// maxCachedBytes bounds the texts in the cache, whose programs take a few MiB at most. An app has a handful.
const maxCachedBytes = 128 << 10

// cache holds compiled expressions by their text. It is emptied when full, since compiling takes only microseconds.
type cache struct {
	mu       sync.RWMutex
	programs map[string]*program
	bytes    int
}

var compiled cache

func (c *cache) get(text []byte) (*program, error) {
	c.mu.RLock()
	p := c.programs[string(text)]
	c.mu.RUnlock()
	if p != nil {
		return p, nil
	}
	source := string(text)
	p, err := compile(source)
	if err != nil {
		return nil, err
	}
	const entryBytes = 32 // so that very short texts are bounded too
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.bytes += entryBytes + len(source); c.programs == nil || c.bytes > maxCachedBytes {
		c.programs, c.bytes = map[string]*program{}, entryBytes+len(source)
	}
	c.programs[source] = p
	return p, nil
}
