.PHONY: build run test bench reference

# Pass flags to the server or the benchmark with ARGS, as in: make run ARGS="--port 7000"
ARGS ?=

build:
	go build -o bin/feedline ./cmd/feedline

run: build
	bin/feedline serve $(ARGS)

test:
	go test ./...

bench: build
	go run ./bench $(ARGS)

# Rewrites the tables in docs/commands.md from the command table.
reference:
	go test ./server -run TestReferenceMatchesCommandTable -update
