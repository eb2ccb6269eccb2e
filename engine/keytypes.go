package engine

import (
	"feedline/engine/keyspace"
	"feedline/engine/keyspace/counter"
	"feedline/engine/keyspace/hashtype"
	"feedline/engine/keyspace/hyperloglog"
	"feedline/engine/keyspace/keyops"
	"feedline/engine/keyspace/listtype"
	"feedline/engine/keyspace/settype"
	"feedline/engine/keyspace/sorting"
	"feedline/engine/keyspace/streamtype"
	"feedline/engine/keyspace/stringtype"
	"feedline/engine/keyspace/zsettype"
)

// keyTypes is the types that cache keys can have.
var keyTypes = keyspace.Types{stringtype.Type, hashtype.Type, listtype.Type, settype.Type, zsettype.Type, streamtype.Type}

// CacheOps returns one new value of every operation on cache keys. Their tags give
// their codes in the log, from 1000 to 1999, and number their fields: see package oplog.
func CacheOps() []keyspace.Op {
	return []keyspace.Op{
		&stringtype.Set{}, &stringtype.SetMany{}, &stringtype.Splice{}, &stringtype.GetAndExpire{}, &counter.Add{}, &counter.AddFloat{},
		&hashtype.SetFields{}, &hashtype.DeleteFields{},
		&listtype.Push{}, &listtype.Pop{}, &listtype.Move{}, &listtype.Set{}, &listtype.Insert{}, &listtype.Remove{}, &listtype.Trim{},
		&settype.Add{}, &settype.Remove{}, &settype.Move{}, &settype.Pop{}, &settype.Store{}, &sorting.Store{},
		&stringtype.EditBits{}, &stringtype.CombineBits{}, &hyperloglog.Extend{}, &hashtype.ExpireFields{}, &keyops.Copy{}, &keyspace.Swap{},
		&zsettype.Add{}, &zsettype.Remove{}, &zsettype.RemoveRange{}, &zsettype.Pop{}, &zsettype.StoreRange{}, &zsettype.StoreCombined{},
		&streamtype.Add{}, &streamtype.Trim{}, &streamtype.Delete{}, &streamtype.SetHistory{}, &streamtype.ManageGroup{},
		&streamtype.Acknowledge{}, &streamtype.Deliver{}, &streamtype.Claim{}, &streamtype.AutoClaim{}, &streamtype.Restore{},
		&keyops.Delete{}, &keyops.Rename{}, &keyspace.Flush{}, &keyops.Expire{}, &keyops.Persist{}, &keyspace.Reap{}, &keyspace.Evict{},
	}
}
