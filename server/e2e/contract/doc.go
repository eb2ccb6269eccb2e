// Package contract is the tests that hold a whole node, over the wire, to
// what docs/commands.md promises of feeds: against the model in server/model,
// through faults that other feed systems have had, and across crashes.
//
// The seeded tests name their seed. FEEDLINE_SEEDS picks others, as one number
// or a range, and FEEDLINE_STEPS sets the length of a history:
//
//	FEEDLINE_SEEDS=1-50 FEEDLINE_STEPS=5000 go test -timeout 0 ./server/e2e/contract
package contract
