package load

import (
	"cmp"
	"context"
	"io"
	"net"

	"golang.org/x/sync/errgroup"

	"feedline/bench/resp"
)

const (
	// chunkBytes is how much Bulk writes at a time.
	chunkBytes = 128 << 10
	// chunksAhead bounds what the server holds unanswered, and is enough to keep it busy.
	chunksAhead = 16
)

// chunk is the work in one write.
type chunk struct{ items, commands int }

// Bulk sends the commands of items 0 to count-1, in order, down one deep pipeline.
// It reports items as they are acknowledged, and stops at the first error reply.
func Bulk(ctx context.Context, addr string, count int, item func(b *resp.Buffer, i int), acknowledged func(items int)) error {
	socket, err := net.Dial("tcp", addr)
	if err != nil {
		return err
	}
	defer socket.Close()
	group, failed := errgroup.WithContext(ctx)
	context.AfterFunc(failed, func() { socket.Close() })
	chunks := make(chan chunk, chunksAhead)
	group.Go(func() error {
		defer close(chunks)
		var b resp.Buffer
		for next := 0; next < count; b.Reset() {
			first := next
			for ; next < count && len(b.Data) < chunkBytes; next++ {
				item(&b, next)
			}
			select {
			case chunks <- chunk{next - first, b.Commands}:
			case <-failed.Done():
				return failed.Err()
			}
			if _, err := socket.Write(b.Data); err != nil {
				return err
			}
		}
		return nil
	})
	group.Go(func() error {
		replies := NewDrain(socket, readBytes)
		for c := range chunks {
			if err := replies.Skip(c.commands); err != nil {
				return err
			}
			acknowledged(c.items)
		}
		return nil
	})
	err = group.Wait()
	return cmp.Or(ctx.Err(), err) // an interruption shows only as a closed socket
}

// Drain discards the replies that arrive on a blocking connection.
type Drain struct {
	socket         io.Reader
	skipper        resp.Skipper
	buffer, unread []byte
}

// NewDrain reads from socket, bufferBytes at a time.
func NewDrain(socket io.Reader, bufferBytes int) *Drain {
	return &Drain{socket: socket, buffer: make([]byte, bufferBytes)}
}

// Skip waits for that many replies, and fails on an error reply.
func (d *Drain) Skip(replies int) error {
	for replies > 0 {
		if len(d.unread) == 0 {
			n, err := d.socket.Read(d.buffer)
			if err != nil {
				return err
			}
			d.unread = d.buffer[:n]
		}
		n, ended, err := d.skipper.Skip(d.unread)
		if err != nil {
			return err
		}
		if d.unread = d.unread[n:]; ended {
			replies--
		}
	}
	return nil
}
