// Package resp parses requests and encodes replies in the Redis protocol, RESP2
// and RESP3. It works on byte slices and knows nothing of connections.
//
// A Parser never changes its input, and what it returns does not depend on how
// the input was split. It checks each length against the caller's limits before
// the bytes arrive, and can skip a request that is too large without holding it.
// The arguments of a request point into the input, so parsing allocates nothing.
//
// The parser is not redcon's, which has no size limits, panics on some lengths,
// and starts an unfinished request again each time that more of it arrives.
package resp
