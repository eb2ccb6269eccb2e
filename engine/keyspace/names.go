package keyspace

import "feedline/engine/kv"

// AppendName is Rows.NamedKey for a type that divides its rows by longer prefixes.
func AppendName(prefix, name []byte) []byte { return appendName(prefix, name) }

// ScanNames is Rows.ScanNamed for such rows.
func ScanNames(stored kv.Reader, prefix []byte, cursor uint64, visit func(name, value []byte) bool) (next uint64, err error) {
	return scanNames(stored, prefix, cursor, visit)
}
