package console

import (
	"io"
	"net/http"
	"net/url"
	"slices"

	"feedline/engine/refusal"
	"feedline/server/command"
	"feedline/server/resp"
)

const (
	// contentType is none that a form can send, so another site would have to ask first, and is never given leave.
	contentType = "application/x-resp"
	// maxRequestBytes is far above the longest names and ranking expression.
	maxRequestBytes = 64 << 10
	// maxRunning keeps the console from taking more than a few clients' processor time and memory. Further commands wait.
	maxRunning = 4
)

const (
	errNoAuth     = refusal.Error("NOAUTH Authentication required.")
	errNotCommand = refusal.Error("ERR the body must be one command in the Redis protocol")
)

var errLargeRequest = refusal.Errorf("ERR a request to the console may take at most %d bytes", maxRequestBytes)

// otherReads is what the page needs beside the reads of feeds.
var otherReads = []string{"GET", "INFO", "CLUSTER MEMBERS", "PING"}

func allows(cmd *command.Command) bool {
	return cmd.Write == nil && (cmd.OfFeeds() || slices.Contains(otherReads, cmd.Name))
}

// run answers one command. A refusal is an error reply, as on the port for clients.
func (c *Console) run(w http.ResponseWriter, r *http.Request) {
	if r.Header.Get("Content-Type") != contentType {
		http.Error(w, "The Content-Type must be "+contentType+".", http.StatusUnsupportedMediaType)
		return
	}
	w.Header().Set("Content-Type", contentType)
	call := c.config.Env.NewCall()
	out := &output{call: &call, to: w}
	call.RESP3, call.Output, call.Feeds.Passive = true, out, true
	if err := c.answer(r, &call); err != nil {
		if out.started {
			panic(http.ErrAbortHandler) // the page must not take half a reply for a whole one
		}
		call.Out = call.Out[:0]
		call.Fail(err)
	}
	out.Overflow()
}

func (c *Console) answer(r *http.Request, call *command.Call) (err error) {
	if call.User, err = c.authenticate(r); err != nil {
		return err
	}
	args, err := parse(r.Body)
	if err != nil {
		return err
	}
	cmd, err := call.Table.Resolve(args)
	if err != nil {
		return err
	}
	if !allows(cmd) {
		return refusal.Errorf("READONLY the console only reads feeds, and does not run '%s'", cmd.Label)
	}
	if err := call.User.Permit(cmd, args); err != nil {
		return err
	}
	select {
	case c.running <- struct{}{}:
		defer func() { <-c.running }()
	case <-r.Context().Done():
		return r.Context().Err()
	}
	call.Now = call.Engine.Now()
	return call.Read(cmd, args)
}

// authenticate takes HTTP's Basic scheme, with the name percent-encoded since it may have a colon.
// No reply asks for that scheme, as a browser would then remember the password and send it unasked.
func (c *Console) authenticate(r *http.Request) (command.User, error) {
	encoded, password, given := r.BasicAuth()
	if !given && c.config.Users.Default.Open() {
		return &c.config.Users.Default, nil
	}
	name, err := url.PathUnescape(encoded)
	if !given || err != nil {
		return nil, errNoAuth
	}
	return c.config.Users.Authenticate([]byte(name), []byte(password))
}

func parse(body io.Reader) ([][]byte, error) {
	request, err := io.ReadAll(io.LimitReader(body, maxRequestBytes+1))
	if err != nil {
		return nil, err
	}
	if len(request) > maxRequestBytes {
		return nil, errLargeRequest
	}
	args, used, err := new(resp.Parser).Next(request, nil, &resp.Limits{Bytes: maxRequestBytes, Arguments: maxRequestBytes})
	if err == nil && (len(args) == 0 || used != len(request)) {
		err = errNotCommand
	}
	return args, err
}

// output is a command.Output that sends a long reply as it is written.
type output struct {
	call    *command.Call
	to      io.Writer
	started bool
}

func (o *output) Overflow() bool {
	_, err := o.to.Write(o.call.Out)
	o.started, o.call.Out = true, o.call.Out[:0]
	return err == nil
}

// Reserve never waits. The largest piece of an allowed read is one entry, and maxRunning bounds how many are held.
func (*output) Reserve(int) bool { return true }
