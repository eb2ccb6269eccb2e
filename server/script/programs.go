package script

import (
	"strings"
	"sync"
	"sync/atomic"

	"feedline/engine"
	"feedline/engine/refusal"
	"feedline/server/command"
	"feedline/server/script/sandbox"
)

const (
	// maxCachedSourceBytes bounds the compiled scripts, which take several times their text. BullMQ's add up to a quarter of it.
	maxCachedSourceBytes = 2 << 20
	programBytes         = 512
	// leastExpectedWork lets a client have 32 scripts waiting at most, in case they turn out slow.
	leastExpectedWork = engine.MaxSharedWork / 32
	// forgetDivisor has a slow run count for a little less at each later one.
	forgetDivisor = 64
	// firstReplyBytes is reserved for a script that has not run here, so that few of a crowd run before its reply is known.
	firstReplyBytes = 1 << 20
)

// program is a compiled script, with the flags of its "#!lua" line.
type program struct {
	*sandbox.Program
	noWrites, allowOOM bool
	work, replyBytes   atomic.Int64 // the most that it has lately taken
}

// programs is this node's compiled scripts. It says nothing of which are stored.
type programs struct {
	lock     sync.RWMutex
	byDigest map[string]*program
	bytes    int
}

func (ps *programs) cached(sha string) *program {
	ps.lock.RLock()
	defer ps.lock.RUnlock()
	return ps.byDigest[sha]
}

func (ps *programs) get(sha, source string) (*program, error) {
	if p := ps.cached(sha); p != nil {
		return p, nil
	}
	p, err := compile(source)
	if err != nil {
		return nil, err
	}
	ps.lock.Lock()
	defer ps.lock.Unlock()
	if ps.bytes += programBytes + len(source); ps.byDigest == nil || ps.bytes > maxCachedSourceBytes {
		ps.byDigest, ps.bytes = map[string]*program{}, programBytes+len(source)
	}
	ps.byDigest[sha] = p
	return p, nil
}

// expected takes a script that has not run here for the slowest, so that it enters the log alone.
func (ps *programs) expected(sha string) (work, replyBytes int) {
	if p := ps.cached(sha); p != nil && p.work.Load() > 0 {
		return int(p.work.Load()), int(p.replyBytes.Load())
	}
	return engine.MaxWork, firstReplyBytes
}

func (p *program) noteRun(work, replyBytes int) {
	noteMost(&p.replyBytes, replyBytes)
	noteMost(&p.work, max(leastExpectedWork, work))
}

func noteMost(most *atomic.Int64, latest int) {
	before := most.Load()
	most.Store(max(int64(latest), before-before/forgetDivisor))
}

func compile(source string) (p *program, err error) {
	p = new(program)
	if strings.HasPrefix(source, "#!") {
		line, _, found := strings.Cut(source, "\n")
		if !found {
			return nil, refusal.Error("ERR Invalid script shebang")
		}
		if err := p.readFlags(strings.Fields(line)); err != nil {
			return nil, err
		}
		source = "--" + source[len("#!"):]
	}
	if p.Program, err = sandbox.Compile(source); err != nil {
		return nil, refusal.Errorf("ERR Error compiling script (new function): %s", err)
	}
	return p, nil
}

func (p *program) readFlags(words []string) error {
	if words[0] != "#!lua" {
		return refusal.Errorf("ERR Unexpected engine in script shebang: %s", command.Excerpt([]byte(words[0])))
	}
	for _, word := range words[1:] {
		flags, found := strings.CutPrefix(word, "flags=")
		if !found {
			return refusal.Errorf("ERR Unknown lua shebang option: %s", command.Excerpt([]byte(word)))
		}
		for flag := range strings.SplitSeq(flags, ",") {
			switch flag {
			case "no-writes":
				p.noWrites = true
			case "allow-oom":
				p.allowOOM = true
			case "", "allow-stale", "no-cluster", "allow-cross-slot-keys": // every node has every key
			default:
				return refusal.Errorf("ERR Unexpected flag in script shebang: %s", command.Excerpt([]byte(flag)))
			}
		}
	}
	return nil
}
