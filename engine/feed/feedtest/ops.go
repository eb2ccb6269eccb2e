package feedtest

import (
	"bytes"
	"fmt"
	"math/rand/v2"

	"feedline/engine/feed/write"
)

// Publish is a post whose body is its id.
func Publish(author, id string) *write.Publish {
	return &write.Publish{Author: []byte(author), ID: []byte(id), Body: []byte(id)}
}

// Reply is Publish in answer to a parent.
func Reply(author, id, parent string) *write.Publish {
	op := Publish(author, id)
	op.ReplyTo = []byte(parent)
	return op
}

// Repost is a user's repost, with an id, of a post.
func Repost(user, id, post string) *write.Repost {
	return &write.Repost{User: []byte(user), ID: []byte(id), Post: []byte(post)}
}

// Delete removes a post.
func Delete(id string) *write.Delete { return &write.Delete{IDs: [][]byte{[]byte(id)}} }

// Follow takes feeds that are separated by spaces.
func Follow(user, feeds string) *write.Follow {
	return &write.Follow{User: []byte(user), Feeds: bytes.Fields([]byte(feeds))}
}

// Mute is for good.
func Mute(user, other string) *write.Mute {
	return &write.Mute{User: []byte(user), Other: []byte(other)}
}

// Block is a user's block of another.
func Block(user, other string) *write.Block {
	return &write.Block{User: []byte(user), Other: []byte(other)}
}

// Like is a reaction of the kind "like".
func Like(user, post string) *write.React {
	return &write.React{User: []byte(user), Post: []byte(post), Kind: []byte("like")}
}

// Notify adds an actor to the group of an object's likes.
func Notify(user, actor, object string) *write.Notify {
	return &write.Notify{User: []byte(user), Actor: []byte(actor), Verb: []byte("like"), Object: []byte(object)}
}

// Users is everyone in a History.
var Users = []string{"ann", "bob", "cat", "dan", "eve"}

// History returns operations that depend only on the seed. Some will be refused.
func History(seed uint64, steps int) []write.Op {
	random, ops, posts := rand.New(rand.NewPCG(seed, 0)), make([]write.Op, steps), 0
	for i := range ops {
		user, other := Users[random.IntN(len(Users))], Users[random.IntN(len(Users))]
		id, recent := fmt.Sprint("p", posts+1), fmt.Sprint("p", posts-random.IntN(8))
		u, o := []byte(user), []byte(other)
		switch choice := random.IntN(100); {
		case choice < 45:
			ops[i] = []write.Op{Publish(user, id), Reply(user, id, recent), Repost(user, id, recent)}[choice%3]
			posts++
		case choice < 85:
			ops[i] = []write.Op{
				Follow(user, other), Like(user, recent), Notify(user, other, recent),
				&write.Unmute{User: u, Other: o}, &write.Unblock{User: u, Other: o},
			}[choice%5]
		case choice < 99:
			ops[i] = []write.Op{
				Delete(recent), Mute(user, other), Block(user, other), &write.Unfollow{User: u, Feeds: [][]byte{o}},
				&write.Edit{ID: []byte(recent), Body: []byte("edited")}, &write.Unreact{User: u, Post: []byte(recent), Kind: []byte("like")}, &write.Sweep{},
			}[choice%7]
		default:
			ops[i] = &write.Erase{User: u}
		}
	}
	return ops
}
