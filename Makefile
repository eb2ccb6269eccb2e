.PHONY: build run demo test bench reference lint test-race test-clients

# Pass flags to the server or the benchmark with ARGS, as in: make run ARGS="--port 7000"
ARGS ?=
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)

build:
	go build -ldflags "-X main.version=$(VERSION)" -o bin/feedline ./cmd/feedline

run: build
	bin/feedline serve $(ARGS)

demo: build
	bin/feedline demo

# cgo slows every link, and Pebble uses it only to allocate. Inlining more than doubles the time to compile, and debug
# information adds to it.
# The flags are in the environment, so that the server which the tests build shares their compiled packages.
QUICK_BUILDS = test test-slow test-clients test-s3 test-differential bench-smoke lint test-race build-race linter exporter
$(QUICK_BUILDS): export CGO_ENABLED = 0
$(QUICK_BUILDS): export GOFLAGS := $(shell go env GOFLAGS) '-gcflags=all=-l -dwarf=false'

# To be quick on a fresh machine, this leaves to test-slow whatever needs the program built or the AWS SDK, the longest
# histories, and the tests at a limit of 100,000. Client libraries are for test-clients, and vet for lint.
# The longest suites start first.
LONG_TESTS = TestUpheavals|TestArchivingThroughFaultsAndCrashes|TestPowerLoss(LeavesTheModelsStateAtOrAfter|AtAnyPoint)
LONG_TESTS := $(LONG_TESTS)|TestKillUnderConcurrentWrites|MoreHiddenRepliesThanAPage|AtMost100000|After100000
test:
	go test -vet=off -skip '$(LONG_TESTS)' ./server/e2e/contract \
		$$(go list ./... | grep -v -e /e2e/ -e /cmd/ -e /bucket -e ^feedline/bench)

.PHONY: test-slow
test-slow:
	go test -vet=off ./server/e2e/clustertest ./cmd/... ./persist/bucket ./bench/...
	go test -vet=off -run '$(LONG_TESTS)' ./server/e2e/contract ./persist/migrate

# Every scenario takes two hours or more. Pick one with ARGS=compare; docs/benchmarks.md lists them.
bench: build
	go run ./bench $(or $(ARGS),all)

# Runs every scenario at a tiny size. Needs Linux, redis-server and redis-benchmark.
.PHONY: bench-smoke
bench-smoke:
	go test -vet=off -count=1 -tags clients -run TestEveryScenarioRuns ./bench

# Rewrites the tables in docs/commands.md from the command table.
reference:
	go test ./server/command -run TestReferenceMatchesCommandTable -update

# These tests have cgo and inlining, as make build does. A program that they build and start is the quick build.
RACE = -race -gcflags=all=-dwarf=false
test-race:
	CGO_ENABLED=1 go test $(RACE) -vet=off -exec 'env CGO_ENABLED=0' ./...

# Compiles what test-race needs and runs nothing, so it can go beside other tests.
.PHONY: build-race
build-race:
	CGO_ENABLED=1 go list $(RACE) -test -export ./... >/dev/null

lint:
	go vet -tags clients,differential ./...
	golangci-lint run --build-tags clients,differential

# These install into .tools/bin.
.PHONY: linter exporter
linter exporter: export GOBIN = $(abspath .tools/bin)
linter:
	go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0
exporter:
	go install github.com/oliver006/redis_exporter@v1.99.0

# Needs node, npm, and the Python, Ruby and PHP libraries and the Redis tools that .ci/run installs.
test-clients: docs/examples/node_modules server/e2e/clients/testdata/node_modules
	go test -vet=off -count=1 -tags clients ./server/e2e/clients
	go test -vet=off -count=1 -tags clients -run External ./server/e2e/clustertest

# Needs weed, the program of SeaweedFS, which the tests start on loopback.
.PHONY: test-s3
test-s3:
	go test -vet=off -count=1 -tags clients -run S3 ./cmd/feedline

%/node_modules: %/package-lock.json
	cd $* && npm ci --ignore-scripts --no-audit --no-fund
	touch $@

# Three local nodes on ports 7001 to 7003, with their data in ./data-cluster. Ctrl-C stops them all.
.PHONY: cluster
cluster: build
	@trap : INT; port=7000; for node in a b c; do port=$$((port + 1)); \
		bin/feedline serve --node $$node --port $$port --dir data-cluster/$$node --maxmemory 512mb \
			--cluster a=127.0.0.1:17001,b=127.0.0.1:17002,c=127.0.0.1:17003 $(ARGS) & \
	done; wait || wait

# Needs Redis 7.4: redis-server on PATH, or the program that REDIS_SERVER names.
.PHONY: test-differential
test-differential:
	go test -vet=off -count=1 -tags differential ./server/e2e/differential $(ARGS)

# Static archives in dist/, with their checksums. For one platform: make dist PLATFORMS=linux-amd64
PLATFORMS ?= linux-amd64 linux-arm64 darwin-amd64 darwin-arm64
.PHONY: dist fixture
dist: .tools/bin/go-licenses
	rm -rf dist
	set -e; for platform in $(PLATFORMS); do name=feedline-$(VERSION)-$$platform; \
		export CGO_ENABLED=0 GOOS=$${platform%-*} GOARCH=$${platform#*-}; \
		go build -trimpath -ldflags "-s -w -X main.version=$(VERSION)" -o dist/$$name/feedline ./cmd/feedline; \
		$(MAKE) notices NOTICES=dist/$$name/notices; \
		git ls-files '*.md' docs 'LICENSE*' | tar -cf - -T - | tar -xf - -C dist/$$name; \
		tar -czf dist/$$name.tar.gz -C dist $$name; rm -rf dist/$$name; \
	done
	cd dist && shasum -a 256 *.tar.gz > SHA256SUMS

# The licences of all that is built into the program: Go modules, the Go runtime, and what the console embeds.
# Without GOROOT, a go-licenses that was built with -trimpath takes every package for the standard library and saves nothing.
NOTICES ?= dist/notices
.PHONY: notices
notices: .tools/bin/go-licenses
	GOROOT="$$(go env GOROOT)" $< save ./cmd/feedline --ignore feedline --save_path $(NOTICES) --force \
		--logtostderr=false --stderrthreshold=ERROR --log_file=/dev/null
	mkdir $(NOTICES)/go
	cp "$$(go env GOROOT)/LICENSE" "$$(go env GOROOT)/PATENTS" $(NOTICES)/go
	cd server/console/web/third_party && tar -cf - */LICENSE | tar -xf - -C $(abspath $(NOTICES))

.tools/bin/go-licenses:
	GOBIN=$(abspath $(@D)) go install github.com/google/go-licenses/v2@v2.0.1

# Writes the data folder that every later version must open. Run it once for each new storage format.
fixture:
	go test ./cmd/feedline -run TestEveryReleasedFormatOpens -write-fixture

# Rewrites the folders, backup and dump that the migration's tests read, with a build of commit 25c29a9:
# make migration-fixtures FIRST_RELEASE=/path/to/feedline. Needed only when those tests' writes change.
.PHONY: migration-fixtures
migration-fixtures:
	test -x "$(FIRST_RELEASE)"
	go test ./persist/migrate -run TestWriteFixtures -first-release $(abspath $(FIRST_RELEASE))
	go test ./server/e2e/clustertest -run TestMembersOfTheFirstReleaseEndAlike -first-release $(abspath $(FIRST_RELEASE))
