// Package heap is a binary heap in a slice, whose first element comes before all others.
// container/heap would box every element.
package heap

// Init orders h as a heap.
func Init[T any](h []T, before func(a, b *T) bool) {
	for i := len(h)/2 - 1; i >= 0; i-- {
		Fix(h, i, before)
	}
}

// Fix moves an element down to its place.
func Fix[T any](h []T, i int, before func(a, b *T) bool) {
	for child := 2*i + 1; child < len(h); i, child = child, 2*child+1 {
		if child+1 < len(h) && before(&h[child+1], &h[child]) {
			child++
		}
		if !before(&h[child], &h[i]) {
			return
		}
		h[i], h[child] = h[child], h[i]
	}
}

// Pop moves the first element to just past the end of the heap that it returns.
func Pop[T any](h []T, before func(a, b *T) bool) []T {
	last := len(h) - 1
	h[0], h[last] = h[last], h[0]
	Fix(h[:last], 0, before)
	return h[:last]
}
