// Package keycall is what the handlers of every type of cache key share: writes, replies, common arguments and pages of a scan.
package keycall

import (
	"feedline/engine"
	"feedline/engine/keyspace"
	"feedline/engine/kv"
	"feedline/server/command"
)

// ReadsKeys marks a read of cache keys.
const ReadsKeys = command.ReadsData | command.ReadsKeys

// ResultReplier answers a write with its refusal, or else by render.
func ResultReplier(render func(c *command.Call, result keyspace.Result)) command.Replier {
	return func(c *command.Call, op engine.Op) error {
		result, err := op.Cache.Result()
		if err == nil {
			render(c, result)
		}
		return err
	}
}

// The usual replies.
var (
	ResultAsOK    = ResultReplier(func(c *command.Call, _ keyspace.Result) { c.OK() })
	ResultAsCount = ResultReplier(func(c *command.Call, result keyspace.Result) { c.Integer(result.Count) })
	ResultAsText  = ResultReplier(func(c *command.Call, result keyspace.Result) { c.BulkOrNull(result.Text) })

	ResultAsOKOrNull = ResultReplier(func(c *command.Call, result keyspace.Result) {
		if result.Count == 0 {
			c.Null()
		} else {
			c.OK()
		}
	})
)

// KeyName names a key of the client's database.
func KeyName(c *command.Call, key []byte) keyspace.Name { return keyspace.Name{DB: c.DB, Key: key} }

// Write makes an operation the client's.
func Write(c *command.Call, op keyspace.Op, reply command.Replier) (command.Write, error) {
	op.SetOrigin(c.ID)
	return command.Write{Op: engine.Op{Cache: op}, Reply: reply}, nil
}

// GrowingWrite is Write for an operation that can take memory. It fills in the operation's quota.
func GrowingWrite(c *command.Call, op keyspace.Op, quota *keyspace.Quota, reply command.Replier) (command.Write, error) {
	var err error
	if *quota, err = c.MakeRoom(); err != nil {
		return command.Write{}, err
	}
	return Write(c, op, reply)
}

// OpenTogether calls open with each key, and then read, while all their rows stay as of one moment.
func OpenTogether(c *command.Call, keys [][]byte, open func(index int, value keyspace.Value, stored kv.Reader) error, read func() error) error {
	return c.Cache.Frozen(func(frozen keyspace.Reader) error {
		for i, key := range keys {
			err := frozen.Open(c.DB, key, c.Now, func(value keyspace.Value, stored kv.Reader) error { return open(i, value, stored) })
			if err != nil {
				return err
			}
		}
		return read()
	})
}
