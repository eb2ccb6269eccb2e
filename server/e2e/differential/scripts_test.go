//go:build differential

package differential

import (
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"feedline/server/nodetest"
)

func scriptTwin(t *testing.T) twin {
	return twin{redis: nodetest.Dial(t, startRedis(t)), feedline: nodetest.Start(t).Dial()}
}

func (c twin) agree(t *testing.T, args ...string) {
	assert.Equal(t, c.redis.Do(args...).String(), c.feedline.Do(args...).String(), "%q", args)
}

func TestScriptsMatchRedis(t *testing.T) {
	scripts, err := os.ReadFile("testdata/scripts.lua")
	require.NoError(t, err)
	c := scriptTwin(t)
	for _, protocol := range []string{"2", "3"} {
		c.redis.Do("HELLO", protocol)
		c.feedline.Do("HELLO", protocol)
		c.agree(t, "FLUSHALL")
		for script := range strings.Lines(string(scripts)) {
			c.agree(t, "EVAL", strings.TrimSpace(script), "2", "k", "h", "3", "text")
		}
		const one = "e0e1f9fabfc9d4800c877a703b823ac0578ff8db"
		for _, request := range []string{
			"SCRIPT|FLUSH", "EVALSHA|" + one + "|0", "SCRIPT|LOAD|return 1", "EVALSHA_RO|" + strings.ToUpper(one) + "|0", "EVALSHA|x|0",
			"SCRIPT|EXISTS|" + one + "|x", "SCRIPT|KILL", "SCRIPT|FLUSH|now", "EVAL|return 1|-1", "EVAL|return 1|1", "EVAL|return 1|x",
			"EVAL_RO|return redis.call('set','k',1)|0", "EVAL|#!lua flags=no-writes\nreturn redis.call('del','k')|0",
			"EVAL|#!lua flags=odd\nreturn 1|0", "EVAL|#!js\nreturn 1|0", "COMMAND|GETKEYS|EVAL|x|2|a|b|c",
			"MULTI", "SET|k|1", "EVAL|return redis.call('incr','k')|0", "GET|k", "EVALSHA|" + one + "|0", "EXEC",
		} {
			c.agree(t, strings.Split(request, "|")...)
		}
	}
}

func TestLuaPatternsMatchRedis(t *testing.T) {
	const script = `local function try(...) local r = {pcall(...)} return r[1] and r or 'error' end
		local s, p = ARGV[1], ARGV[2]
		return {try(string.find, s, p), try(string.match, s, p, 2), try(string.gsub, s, p, '<%0%1>'),
			try(function() local all = {} for m in s:gmatch(p) do all[#all+1] = m end return all end)}`
	pieces := strings.Fields(`a a b . %a %d %S %p [ab] [^a] [a-c1] []] [%d-] * + - ? ( ) () (a*) (.) ^ $ %1 %b() %f[%w] % [ 1`)
	c, random := scriptTwin(t), rand.New(rand.NewPCG(*firstSeed, 0))
	for i := 0; i < *steps && !t.Failed(); i++ {
		var text, pattern string
		for range random.IntN(8) {
			text += string("aab1 ()-]"[random.IntN(9)])
		}
		for range random.IntN(6) {
			pattern += pieces[random.IntN(len(pieces))]
		}
		c.agree(t, "EVAL", script, "0", text, pattern)
	}
}

func TestACLMatchesRedis(t *testing.T) {
	c := scriptTwin(t)
	for request := range strings.Lines(`ACL WHOAMI
		ACL SETUSER amy on >pw ~a:* %R~r:* %W~w:* &news.* +@all -@dangerous -hset -client|id
		ACL SETUSER amy +nosuch
		ACL SETUSER amy what
		ACL SETUSER amy #12
		ACL USERS
		ACL GETUSER nobody
		ACL DELUSER default
		ACL DRYRUN amy GET b
		ACL DRYRUN amy GET a:1
		ACL DRYRUN amy KEYS *
		ACL DRYRUN amy PUBLISH sport x
		ACL CAT nosuch
		AUTH amy wrong
		AUTH amy pw
		ACL WHOAMI
		ACL LIST
		CLIENT ID
		SET a:1 x
		MSET a:1 x b y
		GET r:1
		SET r:1 x
		SET w:1 x
		SET w:1 x GET
		INCR w:1
		GET w:1
		HSET a:2 f v
		FLUSHALL
		PUBLISH news.1 x
		PUBLISH sport x
		SUBSCRIBE sport
		PSUBSCRIBE news.1*
		EVAL return(1) 1 b
		EVAL return(redis.call('get','b')) 0
		EVAL return(redis.call('hset','a:2','f','v')) 0
		EVAL return(redis.call('publish','sport','v')) 0
		EVAL return{redis.acl_check_cmd('get','a:1'),redis.acl_check_cmd('get','b')} 0
		MULTI
		GET b
		EXEC
		RESET
		ACL WHOAMI`) {
		c.agree(t, strings.Fields(request)...)
	}
}
