// Package clustertest holds the tests that run a cluster of real processes.
package clustertest
