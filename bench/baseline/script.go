package baseline

import (
	"crypto/sha1"
	"fmt"

	"feedline/bench/resp"
	"feedline/bench/workload"
)

var (
	constants = fmt.Sprintf("local CAP, TRIM_EVERY, PAGE = %d, %d, %d\n", inboxEntries, trimEvery, workload.PageSize)
	// scripts holds the text of every script, to load into each peer.
	scripts []string
)

// script is the SHA-1 by which a Lua script is called.
type script string

func newScript(text string) script {
	scripts = append(scripts, constants+text)
	return script(fmt.Sprintf("%x", sha1.Sum([]byte(constants+text))))
}

// begin starts a call, to which the caller adds ARGV.
func (s script) begin(b *resp.Buffer) *resp.Buffer { return b.Begin("EVALSHA").Str(string(s), "0") }
