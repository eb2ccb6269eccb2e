package hazards

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"strings"

	"golang.org/x/sync/errgroup"

	"feedline/bench/load"
	"feedline/bench/resp"
)

const (
	smallBodyBytes, largeBodyBytes = 200, 100_000
	// crowdRounds keeps many connections reading for long enough that garbage builds up.
	crowdRounds = 3
	// Each of many connections reads a timeline of crowdFollows among crowdAuthors.
	crowdFollows, crowdAuthors = 50, 1000
	// crowdReaders bounds the goroutines that read a crowd's replies. More would delay the bystanders in this process.
	crowdReaders = 500
)

// fillPosts publishes bodies that do not compress, with ids from 0.
func (t *Trial) fillPosts(count, bodyBytes int) error {
	random, body := rand.NewChaCha8([32]byte{}), make([]byte, bodyBytes)
	return t.fill("posts", count, func(b *resp.Buffer, i int) {
		_, _ = random.Read(body) // it never fails
		b.Begin("FPUBLISH").Str("author").Bytes(body).Str("ID").Int(i).End()
	})
}

func largePages(t *Trial) ([]Action, error) {
	profile := func(b *resp.Buffer, _ int) { b.Begin("FPOSTS").Str("author").End() }
	return t.crowdReads(profile, largeBodyBytes, 1), t.fillPosts(pageSize, largeBodyBytes)
}

// manyConnections gives each connection a user of its own, whose first page is a cold one.
func manyConnections(t *Trial) ([]Action, error) {
	home := func(b *resp.Buffer, client int) { b.Begin("FTIMELINE").Name("reader", client).End() }
	body := strings.Repeat("x", smallBodyBytes)
	return t.crowdReads(home, smallBodyBytes, crowdRounds), errors.Join(
		t.fill("posts", pageSize*crowdAuthors, func(b *resp.Buffer, i int) { b.Begin("FPUBLISH").Int(i % crowdAuthors).Str(body).End() }),
		t.fill("follows", t.size, func(b *resp.Buffer, client int) {
			b.Begin("FFOLLOW").Name("reader", client)
			for i := range crowdFollows {
				b.Int((client + i*crowdAuthors/crowdFollows) % crowdAuthors)
			}
			b.End()
		}),
	)
}

// crowdReads has every client ask for a page before any reads its reply, in each round.
func (t *Trial) crowdReads(page func(b *resp.Buffer, client int), bodyBytes, rounds int) []Action {
	deadline, _ := t.Context.Deadline()
	return []Action{{Name: "connect and read pages", Run: func() error {
		var crowd []net.Conn
		for range t.size {
			socket, err := net.Dial("tcp", t.Server.Addr)
			if err != nil {
				return err
			}
			crowd, t.clients = append(crowd, socket), append(t.clients, socket)
			if err := socket.SetDeadline(deadline); err != nil {
				return err
			}
		}
		for range rounds {
			if err := readRound(crowd, page, bodyBytes); err != nil {
				return err
			}
		}
		return nil
	}}}
}

func readRound(crowd []net.Conn, page func(b *resp.Buffer, client int), bodyBytes int) error {
	var request resp.Buffer
	for client, socket := range crowd {
		request.Reset()
		page(&request, client)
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
