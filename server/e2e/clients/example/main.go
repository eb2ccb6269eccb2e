// Example uses Feedline from go-redis. Run it with REDIS_URL set, or against localhost.
package main

import (
	"cmp"
	"context"
	"fmt"
	"log"
	"os"
	"time"

	"github.com/redis/go-redis/v9"
)

func main() {
	options, err := redis.ParseURL(cmp.Or(os.Getenv("REDIS_URL"), "redis://localhost"))
	check(err)
	ctx, client := context.Background(), redis.NewClient(options)
	defer client.Close()

	// Feed commands. ID makes it safe for the client to send a post again.
	check(client.Do(ctx, "FFOLLOW", "bob", "ann").Err())
	check(client.Do(ctx, "FPUBLISH", "ann", "hello", "ID", "p1").Err())
	page, err := client.Do(ctx, "FTIMELINE", "bob").Slice() // older, newer, entries
	check(err)
	for _, item := range page[2].([]any) {
		entry := item.([]any) // id, author, time, body, details
		fmt.Println("timeline:", entry[0], entry[1], entry[3])
	}

	// Cache keys work as in Redis.
	check(client.Set(ctx, "profile:ann", "Ann", time.Minute).Err())
	name, err := client.Get(ctx, "profile:ann").Result()
	check(err)
	fmt.Println("cache:", name)

	// The writes of a pipeline share one sync.
	publishAndCount(ctx, client.Pipeline(), "pipeline:", "second", "p2")
	// A transaction can change feeds and cache keys together.
	publishAndCount(ctx, client.TxPipeline(), "transaction:", "third", "p3")

	// Live updates of a timeline.
	subscriber := client.Subscribe(ctx, "timeline:bob")
	defer subscriber.Close()
	_, err = subscriber.Receive(ctx) // the confirmation
	check(err)
	check(client.Do(ctx, "FPUBLISH", "ann", "fourth", "ID", "p4").Err())
	message, err := subscriber.ReceiveMessage(ctx)
	check(err)
	fmt.Println("live:", message.Payload)
}

func publishAndCount(ctx context.Context, pipe redis.Pipeliner, label, body, id string) {
	published, count := pipe.Do(ctx, "FPUBLISH", "ann", body, "ID", id), pipe.Incr(ctx, "posts:ann")
	_, err := pipe.Exec(ctx)
	check(err)
	fmt.Println(label, published.Val(), count.Val())
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
