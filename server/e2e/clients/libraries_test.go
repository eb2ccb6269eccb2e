//go:build clients

package clients_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"feedline/server/nodetest"
)

// Each of these programs in testdata uses one library, and prints what it saw. Where callers compete,
// 8 of them do 10 rounds each.
var libraryPrograms = []struct{ interpreter, file, want string }{
	{"python3", "redis_py_lock.py", "count: 80\nheld: False True\nextended: True\nstranger: refused\nreleased: False\n"},
	{"python3", "redis_py_caching.py", "reads: b'Ann' b'Ann' 1\nchanged: b'Anne'\nflushed: None\n"},
	{"python3", "django_redis_cache.py", "get: {'name': 'Ann'} False\nttl: True None\nincr: 80\nlocked: 80 False\n" +
		"pattern: ['page:1', 'page:2'] 2\nclear: None\n"},
	{"python3", "celery_tasks.py", "chord: 3160 80\nchain: 12\nretried: 1\nfailed: FAILURE ValueError('broken')\nping: 1 True\n"},
	{"python3", "rq_jobs.py", "waiting: 82 1 1\nresults: 3160 80\ndependent: 200\nretried: 2\nfailed: True 1\nleft: 0 1\n"},
	{"node", "rate_limiter_flexible.js", "ioredis: 5 80 true 1\nnode-redis: 5 80 true 1\n"},
	{"node", "redlock.js", "count: 80\nheld: LockError\nextended: true\nreleased: 0\n"},
	{"node", "bullmq.js", "order: urgent normal\nresults: 3160 80\nretried: 2\nfailed: broken\ndelayed: 14\nflow: 6\n" +
		"schedulers: hourly\nobliterated: 0\n"},
	{"ruby", "sidekiq_jobs.rb", "waiting: 82 1\nruns: 81\nretried: 2\ndead: broken\nleft: 0 0 0\n"},
	{"php", "laravel_cache.php", `get: [{"name":"Ann"},false,true,{"a":"1","b":[2]}]
tags: ["Ann",null,"kept"]
increment: ["80"]
locked: ["80"]
lock: [true,false,false,true,true]
limiter: [80,true,5]
throttle: ["5"]
funnel: ["80"]
flush: [null]
`},
}

func TestLibrariesOnANode(t *testing.T) {
	t.Parallel()
	useLibraries(t, nodetest.Start(t).Addr())
}

// A follower has the longer path: it sends each write to the leader.
func TestLibrariesOnAFollower(t *testing.T) {
	t.Parallel()
	names, members := []string{"a", "b", "c"}, []string{}
	for _, name := range names {
		members = append(members, fmt.Sprintf("%s=127.0.0.1:%d", name, nodetest.FreePort(t)))
	}
	var nodes []*nodetest.Process
	for _, name := range names {
		nodes = append(nodes, nodetest.Spawn(t, "--node", name, "--cluster", strings.Join(members, ","),
			"--max-staleness", nodetest.Patience.String())) // so that a stalled machine does not make it refuse commands
	}
	var follower string
	for i, node := range nodes {
		c := node.Dial()
		nodetest.Eventually(t, func() bool { return c.Do("DEL", "nothing").String() == ":0" })
		if !strings.Contains(c.Do("INFO", "cluster").Text, "cluster_leader:"+names[i]+"\r") {
			follower = node.Addr()
		}
	}
	useLibraries(t, follower)
}

func useLibraries(t *testing.T, address string) {
	run := func(name string, use func(t *testing.T, address string)) {
		t.Run(name, func(t *testing.T) {
			nodetest.Dial(t, address).Expect("FLUSHALL", "+OK")
			use(t, address)
		})
	}
	run("redsync", useRedsync)
	run("redis_rate", useRedisRate)
	run("asynq", useAsynq)
	for _, library := range libraryPrograms {
		run(library.file, func(t *testing.T, address string) {
			cmd := program(t, library.interpreter, "testdata/"+library.file)
			cmd.Env = append(os.Environ(), "REDIS_URL=redis://"+address)
			require.Equal(t, library.want, output(t, cmd))
		})
	}
}
