// Package differential compares Feedline's cache commands with those of a real
// Redis 7.4. Its tests need that server, so they run only with `make test-differential`.
package differential
