package objecttest

import (
	"context"
	"errors"
	"iter"
	"sync/atomic"
	"time"

	"feedline/engine/object"
)

// ErrInjected is the error of a call that a Fault made fail.
var ErrInjected = errors.New("injected fault of the object store")

// Op is a kind of call.
type Op string

const (
	Put    Op = "put" // and PutIfAbsent
	Get    Op = "get" // and GetRange
	List   Op = "list"
	Delete Op = "delete"
)

// Fault is what happens to one call. The zero value lets it through.
type Fault struct {
	Delay     time.Duration   // first wait this long,
	Until     <-chan struct{} // and until this is closed, unless the context ends
	Fail      bool            // fail, with no effect
	LoseReply bool            // take effect, then fail
	Truncate  bool            // a read returns half of its bytes, and no error
	Damage    bool            // a read returns one wrong bit, and no error
}

// Faulty puts faults in front of a store.
type Faulty struct {
	object.Store
	choose atomic.Pointer[func(Op, string) Fault]
}

// NewFaulty starts with no faults.
func NewFaulty(store object.Store) *Faulty { return &Faulty{Store: store} }

// Inject has choose pick each later call's fault, on the caller's goroutine. Nil ends the faults.
func (f *Faulty) Inject(choose func(op Op, key string) Fault) { f.choose.Store(&choose) }

func (f *Faulty) call(ctx context.Context, op Op, key string, do func(Fault) error) error {
	var fault Fault
	if choose := f.choose.Load(); choose != nil && *choose != nil {
		fault = (*choose)(op, key)
	}
	if fault.Delay > 0 {
		select {
		case <-time.After(fault.Delay):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	if fault.Until != nil {
		select {
		case <-fault.Until:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	if fault.Fail {
		return ErrInjected
	}
	if err := do(fault); !fault.LoseReply {
		return err
	}
	return ErrInjected
}

func (f *Faulty) Put(ctx context.Context, key string, data []byte) error {
	return f.call(ctx, Put, key, func(Fault) error { return f.Store.Put(ctx, key, data) })
}

func (f *Faulty) PutIfAbsent(ctx context.Context, key string, data []byte) error {
	return f.call(ctx, Put, key, func(Fault) error { return f.Store.PutIfAbsent(ctx, key, data) })
}

func (f *Faulty) Delete(ctx context.Context, key string) error {
	return f.call(ctx, Delete, key, func(Fault) error { return f.Store.Delete(ctx, key) })
}

func (f *Faulty) Get(ctx context.Context, key string) ([]byte, error) {
	return f.read(ctx, key, func() ([]byte, error) { return f.Store.Get(ctx, key) })
}

func (f *Faulty) GetRange(ctx context.Context, key string, offset, length int64) ([]byte, error) {
	return f.read(ctx, key, func() ([]byte, error) { return f.Store.GetRange(ctx, key, offset, length) })
}

func (f *Faulty) read(ctx context.Context, key string, get func() ([]byte, error)) ([]byte, error) {
	var data []byte
	err := f.call(ctx, Get, key, func(fault Fault) (err error) {
		data, err = get()
		if fault.Truncate {
			data = data[:len(data)/2]
		}
		if fault.Damage && len(data) > 0 {
			data[len(data)/2] ^= 1
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return data, nil
}

func (f *Faulty) List(ctx context.Context, prefix string) iter.Seq2[object.Info, error] {
	return func(yield func(object.Info, error) bool) {
		if err := f.call(ctx, List, prefix, func(Fault) error { return nil }); err != nil {
			yield(object.Info{}, err)
			return
		}
		f.Store.List(ctx, prefix)(yield)
	}
}
