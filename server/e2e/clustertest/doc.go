// Package clustertest holds the tests that run a cluster of real processes.
//
// TestMixedFaultsBreakNoPromise draws its faults from a seed, which it names.
// FEEDLINE_SEEDS picks others, as one number or a range, and -rounds makes each run longer:
//
//	FEEDLINE_SEEDS=1-20 go test -timeout 0 ./server/e2e/clustertest -run MixedFaults -rounds 20
package clustertest
