package script

import (
	"strings"

	"github.com/rs/zerolog"
	lua "github.com/yuin/gopher-lua"

	"feedline/server/script/sandbox"
)

const (
	// logSteps keeps a script to 1,000 lines of the log, each of at most maxLogBytes.
	logSteps    = sandbox.MaxSteps / 1000
	maxLogBytes = 1024
	// replicateAll is redis.REPL_ALL.
	replicateAll = 3
)

// logLevels is by Redis's number.
var logLevels = [...]zerolog.Level{zerolog.DebugLevel, zerolog.DebugLevel, zerolog.InfoLevel, zerolog.WarnLevel}

func (r *Runner) openRedis() {
	library := r.machine.Library(sandbox.Functions{
		"call": r.caller(true), "pcall": r.caller(false), "acl_check_cmd": r.checkCommand,
		"error_reply": r.errorReply, "status_reply": r.statusReply, "sha1hex": r.sha1hex,
		"log": r.log, "setresp": r.setProtocol, "set_repl": r.setReplication,
		"replicate_commands": func(l *lua.LState) int { return sandbox.Return(l, lua.LTrue) },
	})
	for i, name := range []string{"LOG_DEBUG", "LOG_VERBOSE", "LOG_NOTICE", "LOG_WARNING"} {
		library.RawSetString(name, lua.LNumber(i))
	}
	for i, name := range []string{"REPL_NONE", "REPL_AOF", "REPL_REPLICA", "REPL_ALL"} {
		library.RawSetString(name, lua.LNumber(i))
	}
	library.RawSetString("REPL_SLAVE", library.RawGetString("REPL_REPLICA"))
	library.RawSetString("REDIS_VERSION", lua.LString("7.4.0"))
	library.RawSetString("REDIS_VERSION_NUM", lua.LNumber(0x070400))
	r.machine.SetGlobal("redis", library)
}

func (r *Runner) failure(text string) lua.LValue { return r.tagged("err", lua.LString(text)) }

const wrongArguments = "ERR wrong number or type of arguments"

func (r *Runner) errorReply(l *lua.LState) int {
	text, ok := l.Get(1).(lua.LString)
	if !ok || l.GetTop() != 1 {
		return sandbox.Return(l, r.failure(wrongArguments))
	}
	message := strings.Trim(strings.TrimPrefix(errorText(text), "-"), "\r\n")
	if r.machine.Allocate(len(text)); !strings.Contains(message, " ") {
		message = "ERR " + message
	}
	return sandbox.Return(l, r.failure(message))
}

func (r *Runner) statusReply(l *lua.LState) int {
	if l.Get(1).Type() != lua.LTString || l.GetTop() != 1 {
		return sandbox.Return(l, r.failure(wrongArguments))
	}
	return sandbox.Return(l, r.tagged("ok", l.Get(1)))
}

func (r *Runner) sha1hex(l *lua.LState) int {
	if l.GetTop() != 1 {
		return sandbox.Throw(l, r.failure("ERR wrong number of arguments"))
	}
	text, _ := r.machine.ToString(l.Get(1)) // anything else counts as empty
	r.machine.Spend(commandSteps)
	r.machine.Scan(len(text))
	return sandbox.Return(l, lua.LString(digest([]byte(text))))
}

func (r *Runner) checkCommand(l *lua.LState) int {
	cmd, args, err := r.request(l)
	if err != nil {
		return sandbox.Throw(l, r.failure(err.Error()))
	}
	return sandbox.Return(l, lua.LBool(r.permit(cmd, args) == nil))
}

func (r *Runner) log(l *lua.LState) int {
	if l.GetTop() < 2 {
		return sandbox.Throw(l, r.failure("ERR redis.log() requires two arguments or more."))
	}
	level := r.machine.Integer(l, 1)
	if level < 0 || level >= len(logLevels) {
		return sandbox.Throw(l, r.failure("ERR Invalid log level."))
	}
	r.machine.Spend(logSteps)
	var line []byte
	for n := 2; n <= l.GetTop() && len(line) < maxLogBytes; n++ {
		text, _ := r.machine.ToString(l.Get(n)) // anything else counts as empty
		line = append(append(line, ' '), text[:min(len(text), maxLogBytes-len(line))]...)
	}
	r.env.Logger.WithLevel(logLevels[level]).Str("script", r.script.SHA).Bytes("text", line[1:]).Msg("a script says")
	return 0
}

func (r *Runner) setProtocol(l *lua.LState) int {
	version := r.machine.Integer(l, 1)
	if version != 2 && version != 3 {
		return sandbox.Throw(l, r.failure("ERR RESP version must be 2 or 3."))
	}
	r.call.RESP3 = version == 3
	return 0
}

func (r *Runner) setReplication(l *lua.LState) int {
	if r.machine.Integer(l, 1) != replicateAll {
		return sandbox.Throw(l, r.failure("ERR every write is stored and replicated, so only redis.REPL_ALL is accepted"))
	}
	return 0
}
