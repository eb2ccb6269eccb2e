package main

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net"

	"golang.org/x/sync/errgroup"

	"feedline/bench/load"
	"feedline/bench/resp"
)

const (
	smallBodyBytes, largeBodyBytes = 200, 100_000
	// crowdReaders bounds the goroutines that read a crowd's replies. More would delay the bystanders in this process.
	crowdReaders = 500
)

// fillPosts publishes bodies that do not compress, with ids from 0.
func (t *trial) fillPosts(count, bodyBytes int) error {
	random, body := rand.NewChaCha8([32]byte{}), make([]byte, bodyBytes)
	return t.fill("posts", count, func(b *resp.Buffer, i int) {
		_, _ = random.Read(body) // it never fails
		b.Begin("FPUBLISH").Str("author").Bytes(body).Str("ID").Int(i).End()
	})
}

func largePages(t *trial) ([]action, error) { return t.crowdReadsPage(largeBodyBytes) }

func manyConnections(t *trial) ([]action, error) { return t.crowdReadsPage(smallBodyBytes) }

// crowdReadsPage has every client ask for a page before any reads its reply.
func (t *trial) crowdReadsPage(bodyBytes int) ([]action, error) {
	var request resp.Buffer
	request.Begin("FPOSTS").Str("author").End()
	deadline, _ := t.ctx.Deadline()
	return []action{{name: "connect and read a page each", run: func() error {
		var crowd []net.Conn
		for range t.size {
			socket, err := net.Dial("tcp", t.s.Addr)
			if err != nil {
				return err
			}
			crowd, t.clients = append(crowd, socket), append(t.clients, socket)
			if err := socket.SetDeadline(deadline); err != nil {
				return err
			}
		}
		for _, socket := range crowd {
			if _, err := socket.Write(request.Data); err != nil {
				return err
			}
		}
		var readers errgroup.Group
		readers.SetLimit(crowdReaders)
		for _, socket := range crowd {
			readers.Go(func() error { return skipPage(socket, bodyBytes) })
		}
		return readers.Wait()
	}}}, t.fillPosts(pageSize, bodyBytes)
}

// skipPage checks that a reply is well formed and has the length of a page with whole bodies.
func skipPage(socket io.Reader, bodyBytes int) error {
	const entryOverheadBytes = 100
	least, most := int64(pageSize*bodyBytes), int64(pageSize*(bodyBytes+entryOverheadBytes))
	limited := &io.LimitedReader{R: socket, N: most}
	if err := load.NewDrain(limited, bodyBytes+entryOverheadBytes*pageSize).Skip(1); err != nil {
		return err
	}
	if got := most - limited.N; got < least {
		return fmt.Errorf("a page has %d bytes, and its bodies alone should have %d", got, least)
	}
	return nil
}
