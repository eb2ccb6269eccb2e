//go:build clients

package clients_test

import (
	"testing"

	"github.com/stretchr/testify/require"
)

// Each program in testdata uses one library as its own guide does, and prints what it saw. Where callers
// compete, 8 of them do 10 rounds each.
func TestLibraries(t *testing.T) {
	for _, library := range []struct{ interpreter, file, want string }{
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
	} {
		t.Run(library.file, func(t *testing.T) {
			t.Parallel()
			require.Equal(t, library.want, runExample(t, "", library.interpreter, "testdata/"+library.file))
		})
	}
}
