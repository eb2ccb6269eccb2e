package zsetcmd

import (
	"iter"
	"math"
	"math/rand/v2"

	"feedline/engine/keyspace/zsettype"
	"feedline/engine/refusal"
	"feedline/server/command"
	"feedline/server/keycmd/keycall"
)

// shuffledBytes is the memory for each rank that randomRanks has given.
const shuffledBytes = 32

func sampleScored(c *command.Call, args [][]byte) (err error) {
	count, withScores := int64(1), len(args) == 4
	if len(args) > 2 {
		count, err = keycall.ParseNegatable(args[2])
	}
	switch {
	case err != nil:
		return err
	case len(args) > 4, withScores && !command.IsWord(args[3], "WITHSCORES"):
		return command.ErrSyntax
	case withScores && max(count, -count) > math.MaxInt64/2:
		return refusal.Error("ERR value is out of range")
	}
	return readScored(c, args[1], func(s *zsettype.Set) error {
		w := scoredWriter{Call: c}
		if count > int64(s.Len()) || s.Len() == 0 {
			count = int64(s.Len())
		}
		if len(args) > 2 {
			w = startScored(c, int(max(count, -count)), withScores)
		} else if count == 0 {
			c.Null()
		}
		for rank := range randomRanks(c, s.Len(), count) {
			for member, score := range s.Walk(rank, rank+1, false) {
				if !w.send(member, score) {
					return nil
				}
			}
			if s.Err() != nil {
				break
			}
		}
		return nil
	})
}

// randomRanks yields so many different ranks below length, or with a negative count, any.
func randomRanks(c *command.Call, length int, count int64) iter.Seq[int] {
	random := rand.New(rand.NewPCG(c.Seed(), 0))
	return func(yield func(int) bool) {
		for ; count < 0 && yield(random.IntN(length)); count++ {
		}
		if count <= 0 || !c.Expect(shuffledBytes*int(count)) {
			return
		}
		moved := map[int]int{} // a shuffle that holds only what it has moved, as offsets
		for i := range int(count) {
			j := i + random.IntN(length-i)
			if !yield(j + moved[j]) {
				return
			}
			moved[j] = i + moved[i] - j
		}
	}
}
