package server

import (
	"strconv"

	"feedline/engine/keyspace"
)

func init() {
	registerInfo("Memory", func(s *Server, r *report) {
		stats := s.engine.Cache.Stats()
		r.gauge("cache_used_bytes", stats.UsedBytes)
		r.gauge("cache_limit_bytes", stats.LimitBytes)
	})
	registerInfo("Stats", reportCacheStats)
	registerInfo("Keyspace", reportKeyspace)
}

func reportCacheStats(s *Server, r *report) {
	stats := s.engine.Cache.Stats()
	r.counter("keyspace_hits", stats.Hits)
	r.counter("keyspace_misses", stats.Misses)
	r.counter("expired_keys", stats.Expired)
	r.counter("evicted_keys", stats.Evicted)
	var keys int64
	for _, d := range stats.Databases {
		keys += d.Keys
	}
	r.gauge("cache_keys", keys)
}

func reportKeyspace(s *Server, r *report) {
	for db, d := range s.engine.Cache.Stats().Databases {
		if d.Keys > 0 {
			// Tools expect avg_ttl. Redis too gives 0 when it has no estimate.
			r.text("db"+strconv.Itoa(db), "keys=%d,expires=%d,avg_ttl=0", d.Keys, d.Expiring)
		}
	}
}

func policySetting(keys *keyspace.Service) Setting {
	return Setting{
		Name: "maxmemory-policy",
		Get:  func() string { return string(keys.Policy()) },
		Parse: func(value string) (func(), error) {
			var policy keyspace.Policy
			err := policy.UnmarshalText([]byte(value))
			return func() { keys.SetPolicy(policy) }, err
		},
	}
}
