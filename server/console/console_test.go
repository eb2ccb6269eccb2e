package console_test

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"feedline/server/command"
	"feedline/server/console"
	"feedline/server/node"
	"feedline/server/nodetest"
)

// browser asks a node's console, as its page does.
type browser struct {
	*nodetest.Node
	t      *testing.T
	client *http.Client
}

type change = func(*http.Request)

func start(t *testing.T, options ...nodetest.Option) browser {
	on := func(o *node.Options) { o.Console = &node.ConsoleOptions{Hosts: []string{"feeds.example"}} }
	return browser{nodetest.Start(t, append(options, on)...), t, &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}}
}

func (b browser) request(method, path, body string, changes ...change) (*http.Response, string) {
	b.t.Helper()
	r, err := http.NewRequest(method, b.ConsoleURL()+path, strings.NewReader(body))
	require.NoError(b.t, err)
	r.Header.Set("Content-Type", "application/x-resp")
	for _, change := range changes {
		change(r)
	}
	response, err := b.client.Do(r)
	require.NoError(b.t, err)
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	require.NoError(b.t, err)
	return response, string(reply)
}

func (b browser) run(command string, changes ...change) string {
	b.t.Helper()
	_, reply := b.request("POST", "run", nodetest.Encode(strings.Fields(command)...), changes...)
	return reply
}

func header(name, value string) change { return func(r *http.Request) { r.Header.Set(name, value) } }

func as(user, password string) change {
	return func(r *http.Request) { r.SetBasicAuth(url.QueryEscape(user), password) }
}

func TestOffUnlessAskedFor(t *testing.T) { require.Empty(t, nodetest.Start(t).ConsoleURL()) }

func TestThePageMayLoadOnlyItsOwnFiles(t *testing.T) {
	response, page := start(t, nodetest.WithPassword).request("GET", "", "")
	require.Contains(t, page, "<title>Feedline</title>")
	policy := response.Header.Get("Content-Security-Policy")
	require.Contains(t, policy, "default-src 'none'")
	require.Contains(t, policy, "frame-ancestors 'none'")
	require.NotRegexp(t, `unsafe|\*|:`, policy)
}

func TestOnlyReadsRun(t *testing.T) {
	b := start(t)
	b.Dial().Expect("SET user:ann Ann", "+OK")
	require.Equal(t, "$3\r\nAnn\r\n", b.run("GET user:ann"))
	var ran []string
	for _, cmd := range b.Server.Table.All {
		words := len(strings.Fields(cmd.Name))
		reply := b.run(cmd.Name + strings.Repeat(" 1", max(cmd.Arity, -cmd.Arity, words)-words))
		if !strings.HasPrefix(reply, "-READONLY ") && !strings.HasPrefix(reply, "-ERR unknown subcommand") {
			require.Nil(t, cmd.Write, cmd.Name)
			if !cmd.OfFeeds() {
				ran = append(ran, cmd.Name)
			}
		}
	}
	require.ElementsMatch(t, []string{"GET", "INFO", "PING", "CLUSTER MEMBERS"}, ran)
}

func TestLookingChangesNothingOfTheReaders(t *testing.T) {
	b := start(t)
	c := b.Dial()
	c.Expect("FFOLLOW bob ann", ":1")
	c.Do("FPUBLISH", "ann", "hello", "ID", "p1", "MENTION", "bob", "NOTIFY")
	look := func() {
		figures := func() []int64 {
			return []int64{nodetest.InfoNumber(t, c, "active_readers"), nodetest.InfoNumber(t, c, "inbox_hits"), nodetest.InfoNumber(t, c, "inbox_misses")}
		}
		before := figures()
		for _, read := range []string{"FTIMELINE bob", "FRANK bob", "FNOTIFICATIONS bob", "FMENTIONS bob", "FPOSTS ann AS bob"} {
			require.Contains(t, b.run(read), "p1", read)
		}
		require.Contains(t, b.run("FEXPLAIN bob p1"), "shown")
		require.Equal(t, ":1\r\n", b.run("FUNREAD bob"))
		require.Equal(t, before, figures())
	}
	look()
	require.Contains(t, b.run("FSTATS bob"), "active\r\n:0\r\n")
	c.Expect("FUNREAD bob", ":1")
	require.Contains(t, b.run("FSTATS bob"), "active\r\n:1\r\n")
	look()
	c.Expect("FUNREAD bob NOTIFICATIONS", ":1")
	c.Expect("FVIEWED bob p1", ":1")
}

func TestPasswordsAndUsersAreThoseOfClients(t *testing.T) {
	b := start(t, nodetest.WithPassword)
	admin, support := b.Dial(), as("support:1", "se:cret")
	admin.Expect("AUTH sesame", "+OK")
	admin.Expect("ACL SETUSER support:1 on >se:cret ~* +ftimeline", "+OK")

	response, reply := b.request("POST", "run", nodetest.Encode("PING"))
	require.Regexp(t, "^-NOAUTH ", reply)
	require.Empty(t, response.Header.Get("WWW-Authenticate"), "a browser would keep the password, and send it unasked")
	require.Regexp(t, "^-WRONGPASS ", b.run("PING", as("default", "wrong")))
	require.Equal(t, "+PONG\r\n", b.run("PING", as("default", "sesame")))
	require.Regexp(t, `^\*3`, b.run("FTIMELINE bob", support))
	require.Regexp(t, "^-NOPERM ", b.run("FINSPECT p1", support))
	admin.Expect("ACL SETUSER support:1 off", "+OK")
	require.Regexp(t, "^-WRONGPASS ", b.run("FTIMELINE bob", support))
}

func TestOtherHostNamesGetNothing(t *testing.T) {
	b := start(t)
	for host, want := range map[string]int{
		"localhost:8080": 200, "127.0.0.1": 200, "[::1]:8080": 200, "Feeds.Example:443": 200,
		"other.example": 403, "localhost.other.example": 403, "127.0.0.1.other.example:80": 403, ":80": 403,
	} {
		for method, path := range map[string]string{"GET": "", "POST": "run"} {
			response, _ := b.request(method, path, nodetest.Encode("PING"), func(r *http.Request) { r.Host = host })
			require.Equal(t, want, response.StatusCode, "%s %s", method, host)
		}
	}
}

func TestOtherSitesCannotRunCommands(t *testing.T) {
	b := start(t)
	require.Equal(t, "+PONG\r\n", b.run("PING", header("Origin", strings.TrimSuffix(b.ConsoleURL(), "/"))))
	for _, foreign := range []change{
		header("Origin", "https://other.example"), header("Origin", "null"), header("Origin", "http://127.0.0.1:1"),
		header("Sec-Fetch-Site", "cross-site"), header("Sec-Fetch-Site", "same-site"), header("Content-Type", "text/plain"),
		func(r *http.Request) { r.Method = "OPTIONS" }, func(r *http.Request) { r.Method = "GET" },
	} {
		response, _ := b.request("POST", "run", nodetest.Encode("PING"), foreign)
		require.GreaterOrEqual(t, response.StatusCode, 400)
		require.Empty(t, response.Header.Get("Access-Control-Allow-Origin"))
	}
}

// serve has a handler like the node's answer a made-up request, which touches no socket.
func serve(n *nodetest.Node, secure *tls.Config, host, client string) *httptest.ResponseRecorder {
	r, w, s := httptest.NewRequest("GET", "http://"+host+"/", nil), httptest.NewRecorder(), n.Server
	r.RemoteAddr = client
	console.New(console.Config{Env: &s.Env, Users: &s.Users, Trusts: s.Trusts, TLS: secure}).ServeHTTP(w, r)
	return w
}

func TestProtectedMode(t *testing.T) {
	n := nodetest.Start(t)
	require.Equal(t, 200, serve(n, nil, "localhost", "[::1]:1234").Code)
	refused := serve(n, nil, "localhost", "192.0.2.1:1234")
	require.Equal(t, 403, refused.Code)
	require.Contains(t, refused.Body.String(), "protected mode")
	n.Dial().Expect("ACL SETUSER default resetpass >sesame", "+OK")
	require.Equal(t, 200, serve(n, nil, "localhost", "192.0.2.1:1234").Code)
}

func TestTLSIsThatOfClients(t *testing.T) {
	id := nodetest.NewIdentity(t)
	own := []tls.Certificate{id.Certificate}
	b := start(t, func(o *node.Options) {
		o.TLS = &tls.Config{Certificates: own, ClientCAs: id.Pool, ClientAuth: tls.RequireAndVerifyClientCert}
	})
	transport := b.client.Transport.(*http.Transport)
	transport.TLSClientConfig = &tls.Config{RootCAs: id.Pool}
	_, err := b.client.Get(b.ConsoleURL())
	require.Error(t, err, "a client without a certificate")
	transport.TLSClientConfig = &tls.Config{RootCAs: id.Pool, Certificates: own}
	require.Equal(t, "+PONG\r\n", b.run("PING"))

	named := &tls.Config{Certificates: []tls.Certificate{{Leaf: &x509.Certificate{DNSNames: []string{"*.feeds.example"}}}}}
	require.Equal(t, 200, serve(b.Node, named, "a.feeds.example", "127.0.0.1:1234").Code)
	require.Equal(t, 403, serve(b.Node, named, "other.example", "127.0.0.1:1234").Code)
}

func TestLimitsAndBadRequests(t *testing.T) {
	b := start(t)
	c := b.Dial()
	for _, body := range []string{"", "*2\r\n$4\r\nPING\r\n", "*x\r\n", nodetest.Encode("PING") + nodetest.Encode("PING")} {
		_, reply := b.request("POST", "run", body)
		require.Regexp(t, "^-ERR ", reply, body)
	}
	longest := strings.Repeat("x", 64<<10-len("*2\r\n$4\r\nPING\r\n$65512\r\n\r\n"))
	require.Equal(t, "$65512\r\n"+longest+"\r\n", b.run("PING "+longest))
	require.Regexp(t, "^-ERR a request to the console may take at most", b.run("PING x"+longest))

	c.Expect(fmt.Sprintf("SETRANGE large %d x", 8<<20-1), fmt.Sprint(":", 8<<20))
	require.Equal(t, len("$8388608\r\n\r\n")+8<<20, len(b.run("GET large")))

	body := strings.Repeat("\xff", 1<<20)
	for range 10 {
		c.Do("FPUBLISH", "ann", body)
	}
	require.Equal(t, 10, strings.Count(b.run("FPOSTS ann"), "$1048576\r\n"+body), "a page is sent as it is written")
}

func TestFourCommandsRunAtOnce(t *testing.T) {
	entered, leave, replies := make(chan struct{}, 5), make(chan struct{}), make(chan string, 5)
	b := start(t, func(o *node.Options) {
		o.Commands = command.Group("tests", command.ReadsData, []command.Command{{Name: "FSLOW", Arity: 1, Read: func(c *command.Call, _ [][]byte) error {
			entered <- struct{}{}
			<-leave
			c.OK()
			return nil
		}}})
	})
	for range 5 {
		go func() { replies <- b.run("FSLOW") }()
	}
	nodetest.Eventually(t, func() bool { return len(entered) >= 4 })
	b.Dial().Expect("PING", "+PONG")
	b.request("GET", "", "")
	waiting := len(entered)
	close(leave)
	for range 5 {
		require.Equal(t, "+OK\r\n", <-replies)
	}
	require.Equal(t, 4, waiting)
}

func TestAConnectionPastTheLimitWaitsForAnotherToClose(t *testing.T) {
	b := start(t)
	browsers := make([]browser, 256+1)
	for i := range browsers {
		browsers[i] = browser{b.Node, t, &http.Client{Transport: &http.Transport{}}} // keeps its one connection
		defer browsers[i].client.CloseIdleConnections()
	}
	pingWithinLimit := func() {
		for _, b := range browsers[:256] {
			require.Equal(t, "+PONG\r\n", b.run("PING"))
		}
	}
	pingWithinLimit()
	late := make(chan string, 1)
	go func() { late <- browsers[256].run("PING") }()
	pingWithinLimit()
	b.Dial().Expect("PING", "+PONG")
	require.Empty(t, late)
	browsers[0].client.CloseIdleConnections()
	require.Equal(t, "+PONG\r\n", <-late)
}

func TestInfoHasTheChartsHistograms(t *testing.T) {
	b := start(t)
	c := b.Dial()
	c.Expect("FFOLLOW bob ann", ":1")
	c.Expect("FUNREAD bob", ":0")
	b.run("FUNREAD bob")
	require.Regexp(t, `\nread_latency_usec:\d+=1\r\nwrite_latency_usec:\d+=1\r\n`, b.run("INFO latencystats"))
}

func TestTheDocumentedUserSeesAllAndWritesNothing(t *testing.T) {
	page, err := os.ReadFile("../../docs/console.md")
	require.NoError(t, err)
	b := start(t)
	c := b.Dial()
	c.Expect(regexp.MustCompile(`ACL SETUSER .*`).FindString(string(page)), "+OK")
	for _, read := range []string{"INFO", "CLUSTER MEMBERS", "GET user:bob", "FTIMELINE bob", "FINSPECT p1", "FSCAN 0"} {
		require.NotRegexp(t, "^-(NOPERM|WRONGPASS)", b.run(read, as("support", "password")), read)
	}
	c.Expect("AUTH support password", "+OK")
	require.Contains(t, c.Do("FSEEN", "bob").Text, "NOPERM")
}
