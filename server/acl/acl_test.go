package acl_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"feedline/server/acl"
	"feedline/server/command"
	"feedline/server/node"
	"feedline/server/nodetest"
)

const users = `
# The default user is off, so every client names one.
user default off
user root on >secret ~* &* +@all
user reader on >look ~* &timeline:* +@read +@connection +@transaction +@scripting +subscribe -@dangerous
user cache on >keep ~cache:* +@all -@admin
`

func writeUsers(t *testing.T, text string) string {
	file := filepath.Join(t.TempDir(), "users.acl")
	require.NoError(t, os.WriteFile(file, []byte(text), 0o600))
	return file
}

func start(t *testing.T) (n *nodetest.Node, file string) {
	file = writeUsers(t, users)
	return nodetest.Start(t, func(o *node.Options) { o.ACLFile = file }), file
}

func login(n *nodetest.Node, credentials string) *nodetest.Conn {
	c := n.Dial()
	c.Expect("AUTH "+credentials, "+OK")
	return c
}

func TestClientsNameTheirUser(t *testing.T) {
	n, _ := start(t)
	c := n.Dial()
	c.Expect("GET k", "-NOAUTH Authentication required.")
	for _, wrong := range []string{"AUTH root look", "AUTH nobody x", "AUTH default x", "HELLO 3 AUTH root x"} {
		c.Expect(wrong, "-WRONGPASS invalid username-password pair or user is disabled.")
	}
	c.Do("HELLO", "3", "AUTH", "root", "secret")
	c.Expect("ACL WHOAMI", "root")
	require.Contains(t, c.Do("CLIENT", "INFO").Text, " user=root ")
	c.Expect("RESET", "+RESET")
	c.Expect("GET k", "-NOAUTH Authentication required.")
}

func TestReadOnlyUserCannotWriteOrAdminister(t *testing.T) {
	n, _ := start(t)
	c := login(n, "reader look")
	for _, cmd := range n.Server.Table.All {
		if cmd.Has(command.Admin) || cmd.Write != nil && !cmd.Has(command.Scripts) {
			args := strings.Fields(cmd.Name)
			for len(args) < max(cmd.Arity, -cmd.Arity) {
				args = append(args, "1")
			}
			require.Contains(t, c.Do(args...).Text, "NOPERM", cmd.Name)
			require.Regexp(t, "ACL failure|not allowed", c.Do(append([]string{"EVAL", "return redis.call(unpack(ARGV))", "0"}, args...)...).Text)
		}
	}
	nodetest.Script(t, c, `
		FGET p -> [nil]
		EVAL return(redis.call('GET','k')) 0 -> nil
		SUBSCRIBE notifications:amy -> -NOPERM No permissions to access a channel
		MULTI -> +OK
		SET k v -> -NOPERM User reader has no permissions to run the 'set' command
		EXEC -> -EXECABORT Transaction discarded because of previous errors.`)
}

func TestKeyPatternsKeepAUserFromOtherKeysAndFromFeeds(t *testing.T) {
	n, _ := start(t)
	nodetest.Script(t, login(n, "cache keep"), `
		SET cache:1 v -> +OK
		RENAME cache:1 other -> -NOPERM No permissions to access a key
		LMPOP 2 cache:2 other LEFT -> -NOPERM No permissions to access a key
		LMPOP 1 cache:2 LEFT -> nil
		SUNIONSTORE cache:2 other -> -NOPERM No permissions to access a key
		XREADGROUP GROUP STREAMS c STREAMS cache:2 other 0 0 -> -NOPERM No permissions to access a key
		ZUNIONSTORE other 1 cache:2 -> -NOPERM No permissions to access a key
		SORT cache:2 GET other -> -NOPERM User cache needs the key pattern * to run this 'sort' command
		SORT cache:2 STORE other -> -NOPERM No permissions to access a key
		EVAL return(1) 2 cache:1 other -> -NOPERM No permissions to access a key
		EVAL return(redis.pcall('GET','other')) 0 -> -ERR ACL failure in script: No permissions to access a key
		FGET cache:1 p -> -NOPERM User cache needs the key pattern * to run this 'fget' command`)
}

func TestChangesReachOpenConnections(t *testing.T) {
	n, file := start(t)
	root, cache, listener := login(n, "root secret"), login(n, "cache keep"), login(n, "reader look")
	listener.Do("SUBSCRIBE", "timeline:amy")
	cache.Do("MULTI")
	cache.Expect("SET cache:1 v", "+QUEUED")
	waiter := login(n, "cache keep")
	waiter.Send("BLPOP", "cache:jobs", "0")
	nodetest.Eventually(t, func() bool { return strings.Contains(root.Do("CLIENT", "LIST").Text, "flags=b") })
	root.Expect("ACL SETUSER cache -@write", "+OK")
	require.Contains(t, waiter.Receive().Text, "NOPERM")
	require.Contains(t, cache.Do("EXEC").Text, "NOPERM")
	root.Expect("ACL SETUSER reader resetchannels", "+OK")
	listener.ExpectClosed()
	root.Expect("ACL DELUSER cache nobody", ":1")
	cache.ExpectClosed()

	root.Expect("ACL SAVE", "+OK")
	saved := root.Do("ACL", "LIST").String()
	require.NotContains(t, saved, "secret")
	n.Restart()
	root = login(n, "root secret")
	root.Expect("ACL LIST", saved)
	require.NoError(t, os.WriteFile(file, []byte("user new on\nuser root +nosuch"), 0o600))
	root.Expect("ACL LOAD", "-ERR "+file+":2: '+nosuch': Unknown command or category name in ACL")
	root.Expect("ACL LIST", saved)
}

func TestWrongFilesAreRefused(t *testing.T) {
	load := func(text, password string) error {
		return (&acl.Users{File: writeUsers(t, text), Password: password}).Start(command.NewTable(), nil)
	}
	for text, want := range map[string]string{
		"amy on": ":1: a line must start", "user a\nuser a": ":2: the user 'a' is defined twice", "user a (+get ~*)": "selectors",
		"user a %X~k": "Syntax error", "user a <hidden": "'<...'", "user default on nopass": "--requirepass",
		"user a " + strings.Join(nodetest.Repeated(1024, "~#"), " "): "at most 1024 rules",
	} {
		require.ErrorContains(t, load(text, "sesame"), want)
	}
	require.NoError(t, load("user a "+strings.Join(nodetest.Repeated(1023, "~#"), " "), ""))
}

func TestRulesMayNameRedisCommandsThatAreAbsent(t *testing.T) {
	n, _ := start(t)
	root := login(n, "root secret")
	root.Expect("ACL SETUSER u on >p ~* +@all -debug -restore -function -config|rewrite +psync -MODULE|LOAD +debug|sleep", "+OK")
	root.Expect("ACL DRYRUN u CONFIG GET save", "+OK")
	for _, rule := range []string{"-flushal", "-config|rewrit", "+config|rewrit", "+module|x", "+command|x", "-select|0", "+select|", "+select|0|1", "+get|a\nb", "+selec|0"} {
		require.Contains(t, root.Do("ACL", "SETUSER", "u", rule).Text, "Unknown command", rule)
	}
}

func TestARuleMayAllowOneFirstArgument(t *testing.T) {
	n, _ := start(t)
	root := login(n, "root secret")
	root.Expect("ACL SETUSER u on >p ~* &* +@all -select +select|0 +select|2 -echo +echo|Hi", "+OK")
	c := login(n, "u p")
	nodetest.Script(t, c, `
		SELECT 0 -> +OK
		SELECT 2 -> +OK
		SELECT 1 -> -NOPERM User u has no permissions to run the 'select' command
		ECHO hI -> hI
		ECHO 0 -> -NOPERM User u has no permissions to run the 'echo' command
		EVAL return{redis.acl_check_cmd('SELECT',0),redis.acl_check_cmd('SELECT',1)} 0 -> [:1 nil]`)
	root.Expect("ACL SETUSER u -@connection", "+OK")
	require.Contains(t, c.Do("SELECT", "0").Text, "NOPERM")
}

func TestEachKeyNeedsTheAccessOfItsRole(t *testing.T) {
	n, _ := start(t)
	root := login(n, "root secret")
	root.Expect("ACL SETUSER u %R~rw %W~rw %R~r %W~w %R~split* %W~*split +@all", "+OK")
	for request, want := range map[string]string{
		"COPY # w": "rw r split", "COPY r #": "rw w split", "SORT # STORE w": "rw r split", "SORT r STORE #": "rw w split",
		"SUNIONSTORE w r #": "rw r split", "SUNIONSTORE # r": "rw w split", "ZUNIONSTORE w 1 #": "rw r split", "ZDIFFSTORE # 1 r": "rw w split",
		"ZRANGESTORE w # 0 1": "rw r split", "BITOP OR w #": "rw r split", "BITOP OR # r": "rw w split",
		"PFMERGE rw #": "rw r split", "PFMERGE # r": "rw", "RENAME # w": "rw", "RENAME rw #": "rw w split", "INCR #": "rw",
		"BITFIELD # OVERFLOW SAT GET u8 0": "rw r split", "BITFIELD # GET u8 0 SET u8 0 1": "rw",
		"XREADGROUP GROUP g c STREAMS # >": "rw r split", "EXISTS #": "rw r w split", "WATCH #": "rw r w split",
		"SET # get": "rw w split", "SET # v GET": "rw", "ZADD # INCR 1 m": "rw", "EVAL_RO s 1 #": "rw r split", "EVAL s 1 #": "rw",
	} {
		var allowed []string
		for _, key := range []string{"rw", "r", "w", "split", "other"} {
			if root.Do(strings.Fields("ACL DRYRUN u "+strings.ReplaceAll(request, "#", key))...).Text == "OK" {
				allowed = append(allowed, key)
			}
		}
		require.Equal(t, want, strings.Join(allowed, " "), request)
	}
}

func TestACheckStopsAtItsLimit(t *testing.T) {
	table, run := nodetest.Start(t).Server.Table, strings.Repeat("x", 1000)
	rules, err := acl.ParseRestrictions(table, "u +@all ~*"+run+"b* &*"+run+"b*")
	require.NoError(t, err)
	const limit = 100_000
	for _, name := range []string{"SET", "PUBLISH"} {
		args := [][]byte{[]byte(name), []byte(run + run + "b"), nil}
		cmd, err := table.Resolve(args)
		require.NoError(t, err)
		require.Nil(t, rules.Check(cmd, args))
		denial, work := rules.CheckWithin(cmd, args, limit)
		require.NotNil(t, denial)
		require.InDelta(t, limit+10, work, 9)
	}
}
