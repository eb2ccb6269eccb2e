package feed

// A heap here is a slice whose first element comes before all others.
// container/heap would box every element.

func heapify[T any](h []T, before func(a, b *T) bool) {
	for i := len(h)/2 - 1; i >= 0; i-- {
		siftDown(h, i, before)
	}
}

func siftDown[T any](h []T, i int, before func(a, b *T) bool) {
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

// popHeap moves the first element to just past the end of the heap that it returns.
func popHeap[T any](h []T, before func(a, b *T) bool) []T {
	last := len(h) - 1
	h[0], h[last] = h[last], h[0]
	siftDown(h[:last], 0, before)
	return h[:last]
}
