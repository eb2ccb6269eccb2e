package heap

// Best keeps the first few, in some order, of all that it is offered.
type Best[T any] struct {
	kept  []T // once full, a heap with the last of them first
	most  int
	after func(a, b *T) bool
	// offered holds the value that is being compared, which would otherwise be allocated for each call.
	offered T
}

// NewBest keeps at most so many, which is at least 1.
func NewBest[T any](most int, before func(a, b *T) bool) *Best[T] {
	return &Best[T]{most: most, after: func(a, b *T) bool { return before(b, a) }}
}

// Last returns what a value must come before to be kept, or nil while there is room.
func (b *Best[T]) Last() *T {
	if len(b.kept) < b.most {
		return nil
	}
	return &b.kept[0]
}

// Offer keeps a value if it is among the first so far.
func (b *Best[T]) Offer(value T) {
	if b.offered = value; len(b.kept) < b.most {
		if b.kept = append(b.kept, value); len(b.kept) == b.most {
			Init(b.kept, b.after)
		}
	} else if b.after(&b.kept[0], &b.offered) {
		b.kept[0] = value
		Fix(b.kept, 0, b.after)
	}
}

// Sorted ends its use, and returns what it kept in order.
func (b *Best[T]) Sorted() []T {
	Init(b.kept, b.after)
	for rest := b.kept; len(rest) > 0; {
		rest = Pop(rest, b.after)
	}
	return b.kept
}
