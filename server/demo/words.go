package demo

import (
	"encoding/json"
	"fmt"
	"strings"
)

// generated ends every body.
const generated = " [generated]"

var (
	colours = strings.Fields("amber azure coral cobalt copper crimson golden indigo ivory jade lilac maroon ochre olive russet silver teal umber violet")
	animals = strings.Fields("badger bison crane falcon ferret gecko heron ibis koala lemur lynx marten newt otter panda puffin quail raven stoat tapir vole walrus wren")
)

// topic is a hashtag, with things to talk about and advice to give.
type topic struct {
	tag          string
	things, tips []string
}

var topics = []topic{
	{"#baking", []string{"a rye loaf", "a lemon tart", "a batch of bagels"}, []string{"weigh the flour", "let the dough rest overnight", "trust the oven less"}},
	{"#gardening", []string{"the herb bed", "a bean trellis", "the compost heap"}, []string{"water in the morning", "sow twice what you need", "label the seedlings"}},
	{"#cycling", []string{"an old road bike", "a new hill route", "the back wheel"}, []string{"carry a spare tube", "start before sunrise", "oil the chain"}},
	{"#astronomy", []string{"a star chart", "a photo of Saturn", "the telescope mount"}, []string{"wait for a new moon", "bring a warmer coat", "use a red torch"}},
	{"#pottery", []string{"a set of mugs", "a blue glaze", "a lopsided teapot"}, []string{"dry it slowly", "keep notes on each firing", "centre the clay first"}},
	{"#music", []string{"a piano piece", "a bass line", "a song for four voices"}, []string{"practise at half speed", "record every take", "tune up first"}},
	{"#woodwork", []string{"an oak stool", "a bookshelf", "a dovetailed box"}, []string{"sharpen the chisel", "buy more clamps", "try it on scrap"}},
	{"#coding", []string{"a tiny parser", "a chess engine", "a flaky test"}, []string{"read the error message", "write the test first", "delete more code"}},
	{"#sketching", []string{"a view of the harbour", "a page of hands", "an ink portrait"}, []string{"begin with the shadows", "put the eraser away", "draw every day"}},
	{"#knitting", []string{"a striped scarf", "the second sock", "a fisherman's jumper"}, []string{"count the stitches", "make a swatch", "buy one more ball"}},
}

// In these, THING and TIP stand for a topic's.
var (
	openings = []string{
		"Spent the whole morning on THING.", "Finally finished THING!", "Third attempt at THING, and it is getting there.",
		"A rainy day, so back to THING.", "My neighbour asked for help with THING.", "Started on THING with no plan at all.",
		"Two weeks of evenings went into THING.", "Gave up on THING last year, and picked it up again today.",
	}
	closings = []string{
		"Note to self: TIP.", "The secret, it turns out, is to TIP.", "Why did nobody tell me to TIP?", "Next time I will TIP.",
		"If you try this, TIP.", "Everyone says to TIP, and everyone is right.",
	}
	answers = []string{
		"Lovely work. Did you TIP?", "I had the same trouble until I learned to TIP.", "This makes me want to get back to THING.",
		"Saving this for when I start on THING.", "My teacher always said: TIP.", "Agreed, though I would also TIP.",
	}
	reactions = []string{"like", "like", "like", "like", "love", "wow"}
)

// say makes a body of one sentence from each list.
func (c *Community) say(about *topic, lists ...[]string) string {
	sentences := make([]string, len(lists))
	for i, list := range lists {
		sentences[i] = pick(c.random, list)
	}
	text := strings.Replace(strings.Join(sentences, " "), "THING", pick(c.random, about.things), 1)
	return strings.Replace(text, "TIP", pick(c.random, about.tips), 1)
}

// crowdName is such as amber-otter-17.
func (c *Community) crowdName(number int) string {
	return fmt.Sprintf("%s-%s-%d", pick(c.random, colours), pick(c.random, animals), number)
}

// sendProfile caches what PROFILES user: sends.
func (c *Community) sendProfile(name, bio string) {
	profile, _ := json.Marshal(map[string]string{"name": name, "bio": bio + generated}) // strings always encode
	c.send("SET", "user:"+name, string(profile))
}
