.PHONY: build run test bench reference lint test-race test-clients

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

test-race:
	go test -race ./...

lint:
	go vet -tags clients ./...
	golangci-lint run --build-tags clients

# Needs node, npm, python3 with redis and django, redis-cli and redis-benchmark.
test-clients: docs/examples/node_modules
	go test -count=1 -tags clients ./cmd/feedline/clients

docs/examples/node_modules: docs/examples/package-lock.json
	cd docs/examples && npm ci --no-audit --no-fund
	touch $@
