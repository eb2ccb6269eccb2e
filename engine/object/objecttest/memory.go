// Package objecttest has an object store in memory, faults to put in front of
// any store, and the checks that every store must pass.
package objecttest

import (
	"bytes"
	"context"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"feedline/engine/object"
)

// Memory is an object.Store. Its zero value is empty and ready.
type Memory struct {
	// Now dates objects. Without it the system's clock does.
	Now func() time.Time

	mu      sync.Mutex
	objects map[string]stored
}

type stored struct {
	data     []byte
	modified time.Time
}

func (m *Memory) String() string { return "memory" }

func (m *Memory) Put(ctx context.Context, key string, data []byte) error {
	return m.put(ctx, key, data, true)
}

func (m *Memory) PutIfAbsent(ctx context.Context, key string, data []byte) error {
	return m.put(ctx, key, data, false)
}

func (m *Memory) put(ctx context.Context, key string, data []byte, replace bool) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	now := time.Now
	if m.Now != nil {
		now = m.Now
	}
	entry := stored{bytes.Clone(data), now()}
	m.mu.Lock()
	defer m.mu.Unlock()
	if _, taken := m.objects[key]; taken && !replace {
		return fmt.Errorf("%s: %w", key, object.ErrExists)
	}
	if m.objects == nil {
		m.objects = map[string]stored{}
	}
	m.objects[key] = entry
	return nil
}

func (m *Memory) find(ctx context.Context, key string) (stored, error) {
	if err := ctx.Err(); err != nil {
		return stored{}, err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	entry, found := m.objects[key]
	if !found {
		return stored{}, fmt.Errorf("%s: %w", key, object.ErrNotFound)
	}
	return entry, nil
}

func (m *Memory) Get(ctx context.Context, key string) ([]byte, error) {
	entry, err := m.find(ctx, key)
	return bytes.Clone(entry.data), err
}

func (m *Memory) GetRange(ctx context.Context, key string, offset, length int64) ([]byte, error) {
	entry, err := m.find(ctx, key)
	if err != nil {
		return nil, err
	}
	if offset+length > int64(len(entry.data)) {
		return nil, fmt.Errorf("%s: %w", key, object.ErrTruncated)
	}
	return bytes.Clone(entry.data[offset : offset+length]), nil
}

func (m *Memory) List(ctx context.Context, prefix string) iter.Seq2[object.Info, error] {
	return func(yield func(object.Info, error) bool) {
		for _, key := range m.Keys(prefix) {
			entry, err := m.find(ctx, key)
			if err == nil && !yield(object.Info{Key: key, Bytes: int64(len(entry.data)), Modified: entry.modified}, nil) {
				return
			}
		}
		if err := ctx.Err(); err != nil {
			yield(object.Info{}, err)
		}
	}
}

func (m *Memory) Delete(ctx context.Context, key string) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.objects, key)
	return nil
}

// Keys returns the keys that start with prefix, sorted.
func (m *Memory) Keys(prefix string) []string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.DeleteFunc(slices.Sorted(maps.Keys(m.objects)), func(key string) bool { return !strings.HasPrefix(key, prefix) })
}
