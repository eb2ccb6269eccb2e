package command

import (
	"feedline/engine/refusal"
	"feedline/server/resp"
)

const (
	// MaxRequestBytes bounds one request with its framing, however much memory there is.
	MaxRequestBytes = 64 << 20
	// ArgumentBytes is what listing one argument takes.
	ArgumentBytes = 24
	// MinWriteLimitBytes fits a post with the largest body, however little memory there is.
	MinWriteLimitBytes = 2 << 20
	// requestPerWriteByte relates the largest request to the largest write. A line
	// of a dump can be six times its post, which even the least limit allows.
	requestPerWriteByte = 4
)

// SetWriteBytes bounds the arguments of one write, or of a transaction's writes together.
// Storage holds many copies of a write at once, which no budget can make it give up.
func (e *Env) SetWriteBytes(limit int64) { e.writeLimit.Store(limit) }

// WriteBytes is that limit.
func (e *Env) WriteBytes() int64 { return max(e.writeLimit.Load(), MinWriteLimitBytes) }

// CheckWriteSize refuses a write past it.
func (e *Env) CheckWriteSize(size int) error {
	if limit := e.WriteBytes(); int64(size) > limit {
		return refusal.TooLargef("OOM a write or transaction may carry at most %d bytes under this maxmemory, and this one has %d", limit, size)
	}
	return nil
}

// writeSize is what a request counts against that limit. A line of a dump counts
// nothing: its escapes can make it six times the body that it stores.
func writeSize(cmd *Command, args [][]byte) (size int) {
	if !cmd.isMetered() {
		return 0
	}
	for _, arg := range args[1:] {
		size += len(arg)
	}
	return size
}

func (cmd *Command) isMetered() bool { return cmd.Write != nil && !cmd.Has(Admin) }

// CheckOutline returns why a request is too large to hold under the present maxmemory.
func (e *Env) CheckOutline(request resp.Outline) error {
	if cmd := lookup(e.Table.byName, request.Name); cmd != nil && cmd.isMetered() {
		if err := e.CheckWriteSize(request.Payload); err != nil {
			return err
		}
	}
	if size, limit := request.Bytes+ArgumentBytes*request.Arguments, requestPerWriteByte*e.WriteBytes(); int64(size) > limit {
		return refusal.Errorf("OOM a request may take at most %d bytes under this maxmemory, and this one takes %d", limit, size)
	}
	return nil
}

// HeldBytesLimit bounds a transaction's commands and watches, and also the replies to its reads.
// It is that of a request, since running a command takes about three times its charge.
func (e *Env) HeldBytesLimit() int64 { return min(MaxRequestBytes, requestPerWriteByte*e.WriteBytes()) }
