package acl

import "strings"

// absentCommands is those of Redis 7.4 that Feedline lacks. A rule may name one, so that Redis's files
// load. Any other unknown name is refused, since a misspelt denial would leave its command allowed.
var absentCommands = strings.Fields(`
	acl|log bgrewriteaof client|no-evict client|no-touch client|pause client|unpause cluster|addslots cluster|addslotsrange
	cluster|bumpepoch cluster|count-failure-reports cluster|countkeysinslot cluster|delslots cluster|delslotsrange
	cluster|failover cluster|flushslots cluster|forget cluster|getkeysinslot cluster|links cluster|meet cluster|myshardid
	cluster|replicas cluster|replicate cluster|reset cluster|saveconfig cluster|set-config-epoch cluster|setslot cluster|slaves
	command|getkeysandflags config|resetstat config|rewrite debug dump failover fcall fcall_ro function|delete function|dump
	function|flush function|help function|kill function|list function|load function|restore function|stats geoadd geodist geohash
	geopos georadius georadius_ro georadiusbymember georadiusbymember_ro geosearch geosearchstore latency|doctor latency|graph
	latency|help latency|histogram latency|history latency|latest latency|reset lolwut memory|doctor memory|malloc-stats
	memory|purge memory|stats migrate module|help module|list module|load module|loadex module|unload object|freq object|idletime
	pfdebug pfselftest psync replconf replicaof restore restore-asking script|debug shutdown slaveof sync waitaof`)
