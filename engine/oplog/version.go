// Package oplog encodes the entries of a cluster's log, and says which version each write needs.
//
// An entry outlives the release that wrote it, and every member must read it
// alike. So an operation has a fixed code and numbered fields, in struct tags:
//
//	type Pin struct {
//		outcome `op:"140"`
//		User    []byte `cbor:"1,keyasint,omitzero"`
//		Until   int64  `cbor:"2,keyasint,omitzero" since:"3"`
//	}
//
// A since tag gives the version that introduced a field or, beside op, the
// operation. Without one, that is First. Feeds have the codes 100 to 999, and
// keys 1000 to 1999. To add an operation, list it in its package's Ops, and run
// "go test ./engine/oplog -update", which records its bytes in testdata/golden.
//
// Invariants:
//   - A code or a number never changes, and is never used for something else.
//   - A decoded operation equals its original, down to nil against empty.
//   - A zero field is left out, so it must mean what the operation did without it.
//     A float has no omitzero, which would turn -0 into 0; a new one is a pointer.
//   - Whatever a build does not know is an error, and is never skipped.
package oplog

import (
	"fmt"
	"reflect"
	"strconv"

	"feedline/engine"
	"feedline/engine/refusal"
)

const (
	// Released is the version of the first release, whose entries are read and never written.
	Released = engine.Released
	// First is the lowest version that a running cluster has.
	First engine.Version = 2
	// latest goes up with the first change to the log after each release.
	latest engine.Version = 2
)

// postponed lets the linker make a stand-in for the next release, to test an upgrade:
// a build of one version more, in which the operation of this name is new.
var postponed string

// Known is the highest version that this build can apply.
func Known() engine.Version {
	if postponed != "" {
		return latest + 1
	}
	return latest
}

// TooOldError says that a cluster is at a version that this build does not know.
type TooOldError struct{ Cluster, Known engine.Version }

func (e TooOldError) Error() string {
	return fmt.Sprintf("the cluster is at version %d, and this node's release knows only version %d: upgrade this node", e.Cluster, e.Known)
}

// CheckKnown returns a TooOldError if this build cannot be in a cluster of that version.
func CheckKnown(cluster engine.Version) error {
	if cluster > Known() {
		return TooOldError{cluster, Known()}
	}
	return nil
}

// CheckAllowed refuses operations that some member of a cluster at that version could not apply.
func CheckAllowed(ops []engine.Op, cluster engine.Version) error {
	if cluster >= Known() {
		return nil
	}
	if needed := needs(reflect.ValueOf(ops)); needed > cluster {
		return refusal.Errorf("ERR this write needs cluster version %d, and the cluster is at %d until every member is upgraded; nothing was changed",
			needed, cluster)
	}
	return nil
}

// needs is the latest version of the operations in a value, and of their fields that are set.
func needs(v reflect.Value) (version engine.Version) {
	switch v.Kind() {
	case reflect.Pointer, reflect.Interface:
		return needs(v.Elem())
	case reflect.Slice, reflect.Array:
		for i := 0; i < v.Len() && v.Type().Elem().Kind() != reflect.Uint8; i++ {
			version = max(version, needs(v.Index(i)))
		}
	case reflect.Struct:
		for field, value := range v.Fields() {
			switch {
			case field.Tag.Get("op") != "" && v.Type().Name() == postponed:
				return Known()
			case field.Tag.Get("op") != "":
				version = max(version, since(field))
			case field.IsExported() && !value.IsZero():
				version = max(version, since(field), needs(value))
			}
		}
	}
	return version
}

func since(field reflect.StructField) engine.Version {
	version, _ := strconv.ParseUint(field.Tag.Get("since"), 10, 8) // the tests check the tags
	return max(First, engine.Version(version))
}
