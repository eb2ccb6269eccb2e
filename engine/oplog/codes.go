package oplog

import (
	"fmt"
	"reflect"
	"strconv"

	"feedline/engine"
	"feedline/engine/feed/write"
	"feedline/engine/keyspace"
)

// code stands for a type of operation. Those below firstFeedCode are the engine's own.
type code uint64

const (
	nothingCode   code = 0
	multiCode     code = 1
	firstFeedCode code = 100
	firstKeyCode  code = 1000
)

// types and codes map the operations' pointer types to their codes and back.
var types, codes = func() (map[code]reflect.Type, map[reflect.Type]code) {
	types := map[code]reflect.Type{multiCode: reflect.TypeFor[*engine.Multi]()}
	declare(types, write.Ops())
	declare(types, []*engine.Script{{}})
	declare(types, engine.CacheOps())
	codes := map[reflect.Type]code{}
	for c, t := range types {
		codes[t] = c
	}
	return types, codes
}()

func declare[Op any](types map[code]reflect.Type, ops []Op) {
	for _, op := range ops {
		t := reflect.TypeOf(op)
		c, err := strconv.ParseUint(t.Elem().Field(0).Tag.Get("op"), 10, 64)
		if err != nil || types[code(c)] != nil {
			panic(fmt.Sprintf("the first field of %s needs an op tag with a code of its own", t))
		}
		types[code(c)] = t
	}
}

// unwrap returns the one field of op that is set, or nil.
func unwrap(op engine.Op) any {
	switch {
	case op.Feed != nil:
		return op.Feed
	case op.Cache != nil:
		return op.Cache
	case op.Multi != nil:
		return op.Multi
	case op.Script != nil:
		return op.Script
	}
	return nil
}

func wrap(inner any) (op engine.Op) {
	switch inner := inner.(type) {
	case write.Op:
		op.Feed = inner
	case keyspace.Op:
		op.Cache = inner
	case *engine.Multi:
		op.Multi = inner
	case *engine.Script:
		op.Script = inner
	}
	return op
}
