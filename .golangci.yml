version: "2"
run:
  tests: true
linters:
  default: standard
  enable:
    - depguard
    - errorlint
    - forbidigo
    - gocritic
    - misspell
    - nolintlint
    - unconvert
    - unparam
    - wastedassign
  settings:
    forbidigo:
      analyze-types: true
      forbid:
        - { pattern: '^schema\.Tx\.(Set|Put|Delete)$', msg: "only a table writes its keys" }
    depguard:
      # Imports run one way. Tests and their harnesses may reach across, to use real parts.
      rules:
        cmd:
          files: ["$all"]
          deny:
            - { pkg: "feedline/cmd", desc: "nothing imports cmd" }
        object-sdk:
          files: ["$all", "!**/persist/bucket/**"]
          deny:
            - { pkg: "gocloud.dev", desc: "take an object.Store" }
            - { pkg: "github.com/aws", desc: "take an object.Store" }
        bucket:
          files: ["$all", "!**/persist/bucket/**", "!**/cmd/feedline/**"]
          deny:
            - { pkg: "feedline/persist/bucket$", desc: "the AWS SDK links slowly: take an object.Store, and test with objecttest" }
        engine:
          files: ["${base-path}/engine/**", "!**/keyspacetest/**", "!$test"]
          deny:
            - { pkg: "feedline/server", desc: "the engine knows no protocol" }
            - { pkg: "feedline/persist", desc: "the engine stores through kv" }
            - { pkg: "github.com/cockroachdb/pebble", desc: "the engine stores through kv" }
        persist:
          files: ["${base-path}/persist/**", "!$test"]
          deny:
            - { pkg: "feedline/server", desc: "persist lies below server" }
        server:
          files: ["${base-path}/server/**", "!**/server/node/**", "!**/server/nodetest/**", "!$test"]
          deny:
            - { pkg: "feedline/persist", desc: "only server/node joins server and persist" }
        server-leaves:
          files: ["**/server/turns/**", "**/server/transfers/**", "**/server/poller/**"]
          deny:
            - { pkg: "feedline/server", desc: "these lie below the rest of server" }
        model:
          files: ["**/server/model/**", "!**/checker/**", "!$test"]
          deny:
            - { pkg: "feedline/engine", desc: "the model shares no logic with what it checks" }
        handlers: # admincmd is not among them: it inspects and changes connections
          files: ["**/server/resp/**", "**/server/command/**", "**/server/pubsub/**", "**/server/feedcmd/**", "**/server/keycmd/**", "!$test"]
          deny:
            - { pkg: "feedline/server$", desc: "commands run without a connection" }
        feed-leaves:
          files: ["**/engine/feed/record/**", "**/engine/feed/idset/**", "**/engine/feed/heap/**", "**/engine/feed/slab/**", "**/engine/feed/words/**", "**/engine/feed/score/**", "!**/recordtest/**", "!$test"]
          deny:
            - { pkg: "feedline/engine/feed", desc: "these lie below the rest of feed" }
        feed-schema:
          files: ["**/engine/feed/schema/**", "**/engine/feed/cursor/**", "!$test"]
          list-mode: lax
          allow: [feedline/engine/feed/record, feedline/engine/feed/idset, feedline/engine/feed/words, feedline/engine/feed/schema]
          deny:
            - { pkg: feedline/engine/feed, desc: "schema -> record" }
        feed-write:
          files: ["**/engine/feed/write/**", "!$test"]
          list-mode: lax
          allow: [feedline/engine/feed/record, feedline/engine/feed/idset, feedline/engine/feed/schema, feedline/engine/feed/cursor]
          deny:
            - { pkg: feedline/engine/feed, desc: "write -> schema: deciding never reads memory" }
        feed-hot:
          files: ["**/engine/feed/hot/**", "**/engine/feed/ring/**", "**/engine/feed/encoded/**", "!$test"]
          list-mode: lax
          allow: [feedline/engine/feed/record, feedline/engine/feed/idset, feedline/engine/feed/heap, feedline/engine/feed/schema, feedline/engine/feed/encoded, feedline/engine/feed/ring, feedline/engine/feed/slab]
          deny:
            - { pkg: feedline/engine/feed, desc: "hot -> schema" }
        feed-timeline:
          files: ["**/engine/feed/timeline/**", "!$test"]
          list-mode: lax
          allow: [feedline/engine/feed/record, feedline/engine/feed/idset, feedline/engine/feed/heap, feedline/engine/feed/words, feedline/engine/feed/schema, feedline/engine/feed/cursor, feedline/engine/feed/encoded, feedline/engine/feed/hot]
          deny:
            - { pkg: feedline/engine/feed, desc: "timeline -> hot" }
        feed-reads:
          files: ["**/engine/feed/query/**", "**/engine/feed/rank/**", "**/engine/feed/notify/**", "**/engine/feed/live/**", "**/engine/feed/matview/**", "!$test"]
          list-mode: lax
          allow: [feedline/engine/feed/matview, feedline/engine/feed/record, feedline/engine/feed/idset, feedline/engine/feed/heap, feedline/engine/feed/schema, feedline/engine/feed/cursor, feedline/engine/feed/encoded, feedline/engine/feed/slab, feedline/engine/feed/hot, feedline/engine/feed/timeline, feedline/engine/feed/score]
          deny:
            - { pkg: feedline/engine/feed, desc: "query, rank, notify, live -> matview -> timeline" }
        feed-discovery:
          files: ["**/engine/feed/top/**", "**/engine/feed/trends/**", "**/engine/feed/people/**", "!$test"]
          list-mode: lax
          allow: [feedline/engine/feed/record, feedline/engine/feed/heap, feedline/engine/feed/schema, feedline/engine/feed/cursor, feedline/engine/feed/encoded, feedline/engine/feed/slab, feedline/engine/feed/hot, feedline/engine/feed/timeline, feedline/engine/feed/score, feedline/engine/feed/query, feedline/engine/feed/rank, feedline/engine/feed/matview]
          deny:
            - { pkg: feedline/engine/feed, desc: "top, trends, people -> matview, query, rank" }
  exclusions:
    presets:
      - std-error-handling
    rules:
      - { path: engine/feed/schema/, linters: [forbidigo] }
formatters:
  enable:
    - gofmt
