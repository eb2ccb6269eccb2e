package nodetest

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/redcon"
)

// Conn is a raw RESP connection. Its methods fail the test on a network error, except TryReceive.
type Conn struct {
	net.Conn
	t      testing.TB
	reader *bufio.Reader
}

// Dial connects to any RESP server.
func Dial(t testing.TB, address string) *Conn {
	t.Helper()
	conn, err := net.Dial("tcp", address)
	require.NoError(t, err)
	return Wrap(t, conn)
}

// Wrap speaks RESP over an open connection, such as one with TLS.
func Wrap(t testing.TB, conn net.Conn) *Conn {
	t.Cleanup(func() { _ = conn.Close() }) // the test may have closed it
	return &Conn{Conn: conn, t: t, reader: bufio.NewReader(conn)}
}

// Encode returns a command as it goes on the wire.
func Encode(args ...string) string {
	request := redcon.AppendArray(nil, len(args))
	for _, arg := range args {
		request = redcon.AppendBulkString(request, arg)
	}
	return string(request)
}

// SendRaw writes bytes as they are.
func (c *Conn) SendRaw(data string) {
	c.t.Helper()
	require.NoError(c.t, c.SetWriteDeadline(time.Now().Add(Patience)))
	_, err := io.WriteString(c.Conn, data)
	require.NoError(c.t, err)
}

// Send writes a command without waiting for its reply.
func (c *Conn) Send(args ...string) {
	c.t.Helper()
	c.SendRaw(Encode(args...))
}

// Do sends a command and returns the next reply, which may be an error reply.
func (c *Conn) Do(args ...string) Reply {
	c.t.Helper()
	c.Send(args...)
	return c.Receive()
}

// Expect sends a command, split at spaces, and checks the String of its reply.
func (c *Conn) Expect(command, want string) {
	c.t.Helper()
	require.Equal(c.t, want, c.Do(strings.Fields(command)...).String(), command)
}

// Receive returns the next reply or push.
func (c *Conn) Receive() Reply {
	c.t.Helper()
	reply, err := c.TryReceive()
	require.NoError(c.t, err)
	return reply
}

// TryReceive is Receive for a connection that may break.
func (c *Conn) TryReceive() (Reply, error) {
	if err := c.SetReadDeadline(time.Now().Add(Patience)); err != nil {
		return Reply{}, err
	}
	return readReply(c.reader)
}

// ExpectClosed checks that the server ends the connection without another reply.
func (c *Conn) ExpectClosed() {
	c.t.Helper()
	reply, err := c.TryReceive()
	require.Error(c.t, err, "the connection is open, and sent %s", reply)
	require.NotErrorIs(c.t, err, os.ErrDeadlineExceeded)
}

// Reply is one RESP2 or RESP3 value.
type Reply struct {
	Kind  byte    // the type's first byte on the wire
	Null  bool    // in either protocol
	Text  string  // of a string, error or number
	Items []Reply // of an array, set or push; a map's keys and values alternate
}

// Int is the value of an integer reply, or 0.
func (r Reply) Int() int64 {
	n, _ := strconv.ParseInt(r.Text, 10, 64)
	return n
}

// String is a short form for comparing: nil, -ERR text, :1, +OK, bulk text as
// it is, and [a b] for an array, with %, ~ or > before a map, set or push.
func (r Reply) String() string {
	switch {
	case r.Null:
		return "nil"
	case r.Kind == '$' || r.Kind == '=':
		return r.Text
	case r.Kind == '*':
		return fmt.Sprint(r.Items)
	case r.Items != nil:
		return string(r.Kind) + fmt.Sprint(r.Items)
	}
	return string(r.Kind) + r.Text
}

func readReply(reader *bufio.Reader) (Reply, error) {
	line, err := reader.ReadString('\n')
	if err != nil {
		return Reply{}, err
	}
	if len(line) < len("_\r\n") || !strings.HasSuffix(line, "\r\n") {
		return Reply{}, fmt.Errorf("malformed reply %q", line)
	}
	reply := Reply{Kind: line[0], Null: line[0] == '_'}
	if !strings.ContainsRune("$=*%~>", rune(reply.Kind)) {
		reply.Text = line[1 : len(line)-2]
		return reply, nil
	}
	length, err := strconv.Atoi(line[1 : len(line)-2])
	switch {
	case err != nil:
	case length < 0:
		reply.Null = true
	case reply.Kind == '$' || reply.Kind == '=':
		text := make([]byte, length+len("\r\n"))
		_, err = io.ReadFull(reader, text)
		if reply.Text = string(text[:length]); reply.Kind == '=' {
			reply.Text = strings.TrimPrefix(reply.Text, "txt:")
		}
	default:
		if reply.Kind == '%' {
			length *= 2
		}
		reply.Items = make([]Reply, length)
		for i := 0; i < length && err == nil; i++ {
			reply.Items[i], err = readReply(reader)
		}
	}
	return reply, err
}
